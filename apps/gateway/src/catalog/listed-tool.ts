import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from '#contracts/limits';
import type { Risk, ToolDescriptor } from '#contracts/tools';
import { highestRisk } from '#rules/call-risk';
import { BENCH_ARGUMENT } from '#rules/tool-names';
import type { Target } from './catalog.js';
import { portableSchema, type ObjectSchema } from './portable-schema.js';

/** A tool as MCP lists it. */
export interface ListedTool {
  name: string;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema?: ObjectSchema;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
}

type ShownForm = Omit<ListedTool, 'name' | 'annotations'>;

const BENCH_PROPERTY = {
  type: 'string',
  description: 'The bench, or "bench/device". Needed when more than one device has this tool.',
};

const CUT_SHORT = '… get_capabilities has the rest.';

export function annotationsFor(risk: Risk): ListedTool['annotations'] {
  return { readOnlyHint: risk === 'read-only', destructiveHint: risk === 'dangerous' };
}

/** Lists are built for each credential, and again whenever a bench changes. */
const shownForms = new WeakMap<ToolDescriptor, ShownForm>();

function shownForm(tool: ToolDescriptor): ShownForm {
  let form = shownForms.get(tool);
  if (form) return form;
  const input = portableSchema(tool.inputSchema, 'input');
  form = {
    description: shortened(tool.description.trim() || `The device's tool ${tool.name}.`),
    inputSchema: { ...input, properties: { ...input.properties, [BENCH_ARGUMENT]: BENCH_PROPERTY } },
    outputSchema:
      tool.outputSchema?.type === 'object' ? portableSchema(tool.outputSchema, 'output') : undefined,
  };
  shownForms.set(tool, form);
  return form;
}

function shortened(description: string): string {
  if (description.length <= LIMITS.mcpDescriptionCharacters) return description;
  return description.slice(0, LIMITS.mcpDescriptionCharacters - CUT_SHORT.length).toWellFormed() + CUT_SHORT;
}

/** One entry for a tool that several devices have, perhaps in different versions. It shows the highest risk. */
export function listedTool([{ name, tool }, ...others]: [Target, ...Target[]]): ListedTool {
  const risk = highestRisk([{ tool }, ...others]);
  // A client rejects a result that breaks the listed schema, after the tool has run.
  const agreed = others.every((other) => isDeepStrictEqual(other.tool.outputSchema, tool.outputSchema));
  const { outputSchema, ...form } = shownForm(tool);
  return {
    name,
    ...form,
    outputSchema: agreed ? outputSchema : undefined,
    annotations: annotationsFor(risk),
  };
}
