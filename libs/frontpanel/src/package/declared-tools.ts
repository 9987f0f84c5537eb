import { z } from 'zod';
import { messageOf } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { Risk, ToolDescriptor } from '#contracts/tools';
import { validatorFor } from '#rules/schemas';
import type { JsoncFile } from './jsonc-file.js';

export interface DeclaredTools {
  tools: ToolDescriptor[];
  /** Includes the tools that were left out, so that registering one does not fail the app. */
  names: string[];
  /** Which tools were left out, and why; otherwise empty. */
  leftOut: string;
  /** The same in full, with one entry for each tool. */
  problems: string[];
}

const EXPLAINED_PROBLEMS = 10;

const usableSchema = z
  .custom<JsonObject>(isJsonObject, 'must be a JSON Schema')
  .superRefine((schema, context) => {
    try {
      validatorFor(schema);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  });

const toolEntry = z.object({
  name: z.string().regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, "_", "." or "-"'),
  description: z.string().default(''),
  inputSchema: usableSchema.refine((schema) => schema.type === 'object', 'must have "type": "object"'),
  outputSchema: usableSchema.optional(),
  annotations: z
    .object({ readOnlyHint: z.boolean().optional(), destructiveHint: z.boolean().optional() })
    .default({}),
  timeoutMs: z.int().positive().max(LIMITS.maxToolTimeoutMs).default(LIMITS.defaultToolTimeoutMs),
});

const toolFile = z.object({ tools: z.array(z.unknown()).max(LIMITS.toolsPerDevice) });

/** Reads an mcp.json. One bad tool does not hide the others. */
export function readDeclaredTools(file: JsoncFile): DeclaredTools {
  const entries = file.parse(toolFile).tools;
  const names = entries.map((entry) =>
    isJsonObject(entry) && typeof entry.name === 'string' ? entry.name : '',
  );
  const tools: ToolDescriptor[] = [];
  const problems: string[] = [];
  for (const [index, name] of names.entries()) {
    try {
      const { annotations, ...tool } = file.check(toolEntry, entries[index], ['tools', index]);
      // Neither twin is kept: they may disagree about the risk.
      if (names.indexOf(name) !== names.lastIndexOf(name)) {
        throw file.errorAt(['tools', index, 'name'], 'is declared more than once');
      }
      tools.push({ ...tool, risk: riskOf(annotations) });
    } catch (error) {
      problems.push(`Left out the tool "${name.slice(0, 64)}" (${messageOf(error).slice(0, 500)}).`);
    }
  }
  const summary = problems.slice(0, EXPLAINED_PROBLEMS);
  if (problems.length > summary.length) summary.push(`Left out ${problems.length - summary.length} more.`);
  return { tools, names, leftOut: summary.join(' '), problems };
}

function riskOf(hints: z.infer<typeof toolEntry>['annotations']): Risk {
  if (hints.destructiveHint) return 'dangerous';
  return hints.readOnlyHint ? 'read-only' : 'write';
}
