import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Tool } from '@modelcontextprotocol/client';
import { messageOf } from '#contracts/errors';
import { isJsonObject, type JsonObject } from '#contracts/json';
import type { ToolDescriptor } from '#contracts/tools';
import { nestsTooDeeply } from '#rules/nesting';
import { validatorFor } from '#rules/schemas';
import type { RelayConfig } from '../relay-config.js';
import { withStandIn } from './bench-argument.js';
import { checkableSchema } from './checkable-schema.js';
import { relayedRisk } from './relayed-risk.js';

const DESCRIPTION_CHARACTERS = 4000;
const OF_AN_APP = /^app:(?<app>.+):(?<name>[^:]+)$/;

/** One tool of a server's list. */
export interface ServerTool {
  descriptor: ToolDescriptor;
  /** As the server has it. */
  original: Pick<Tool, 'name' | 'inputSchema'>;
  /** The id of the FrontPanel Platform app that offers it, which is new at each launch; otherwise empty. */
  app: string;
  hasStandIn: boolean;
}

type Settings = Pick<RelayConfig, 'trustHints' | 'timeoutMs'>;

/** Reads a server's list. One bad tool does not hide the others. */
export async function readServerTools(
  entries: unknown[],
  settings: Settings,
): Promise<{ tools: ServerTool[]; remarks: string[] }> {
  const tools: ServerTool[] = [];
  const remarks: string[] = [];
  const byName = Map.groupBy(entries.filter(isJsonObject), ({ name }) =>
    typeof name === 'string' ? name : '',
  );
  for (const [name, [entry = {}, ...repeats]] of byName) {
    // Compiling a long list takes seconds, which the link and a Stop cannot spare (P7).
    await nextTurn();
    try {
      if (!/^[!-~]{1,128}$/.test(name))
        throw new Error('a name is 1 to 128 ASCII characters, without spaces');
      if (nestsTooDeeply(entry)) throw new Error('it nests too deeply');
      // Pages may overlap, which does no harm.
      if (repeats.some((repeat) => !isDeepStrictEqual(repeat, entry)))
        throw new Error('two tools have this name');
      tools.push(readTool(name, entry, settings, (remark) => remarks.push(remark)));
    } catch (error) {
      remarks.push(
        `Left out the tool ${JSON.stringify(name.slice(0, 128))} (${messageOf(error).slice(0, 300)}).`,
      );
    }
  }
  return { tools, remarks };
}

function readTool(
  fullName: string,
  { description, inputSchema: declared = {}, outputSchema, annotations, execution }: JsonObject,
  { trustHints, timeoutMs }: Settings,
  remark: (text: string) => void,
): ServerTool {
  const { app = '', name = fullName } = OF_AN_APP.exec(fullName)?.groups ?? {};
  if (isJsonObject(execution) && execution.taskSupport === 'required')
    throw new Error('it runs only as an MCP task');
  if (!isJsonObject(declared) || (declared.type ?? 'object') !== 'object')
    throw new Error('its inputSchema must have "type": "object"');
  const original = { name: fullName, inputSchema: { ...declared, type: 'object' as const } };
  const { schema, uncheckedPatterns } = checkableSchema(original.inputSchema);
  const renamed = withStandIn(schema);
  if (renamed) validatorFor(renamed);
  if (uncheckedPatterns) remark(`A pattern of ${name} is left for the server to check.`);
  const descriptor: ToolDescriptor = {
    name,
    description: typeof description === 'string' ? description.slice(0, DESCRIPTION_CHARACTERS) : '',
    inputSchema: renamed ?? schema,
    risk: relayedRisk(name, schema, isJsonObject(annotations) ? annotations : {}, trustHints),
    timeoutMs,
  };
  try {
    if (isJsonObject(outputSchema)) descriptor.outputSchema = checkableSchema(outputSchema).schema;
  } catch (error) {
    remark(`The results of ${name} are not checked (${messageOf(error).slice(0, 300)}).`);
  }
  return { descriptor, original, app, hasStandIn: renamed !== undefined };
}
