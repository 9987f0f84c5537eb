import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { RISKS, type Risk } from '#contracts/tools';
import { BENCH_ARGUMENT } from '#rules/tool-names';
import type { Target } from './catalog.js';

/** A tool as MCP lists it. */
export interface ListedTool {
  name: string;
  description: string;
  inputSchema: JsonObject & { type: 'object' };
  outputSchema?: JsonObject & { type: 'object' };
  annotations: { readOnlyHint: boolean; destructiveHint: boolean };
}

const BENCH_PROPERTY = {
  type: 'string',
  description: 'The bench, or "bench/device". Needed when more than one device has this tool.',
};

export function annotationsFor(risk: Risk): ListedTool['annotations'] {
  return { readOnlyHint: risk === 'read-only', destructiveHint: risk === 'dangerous' };
}

/** Strict clients want an object with `properties`, and no `$schema`. */
export function objectSchema(
  schema: JsonObject,
  extraProperties: JsonObject = {},
): ListedTool['inputSchema'] {
  const properties = { ...(isJsonObject(schema.properties) ? schema.properties : {}), ...extraProperties };
  return { ...schema, $schema: undefined, type: 'object', properties };
}

/** One entry for a tool that several devices have, perhaps in different versions. It shows the highest risk. */
export function listedTool([{ name, tool }, ...others]: [Target, ...Target[]]): ListedTool {
  const risk = RISKS.findLast(
    (level) => level === tool.risk || others.some((other) => other.tool.risk === level),
  );
  // A client rejects a result that breaks the listed schema, after the tool has run.
  const output = tool.outputSchema;
  const agreed =
    output?.type === 'object' && others.every((other) => isDeepStrictEqual(other.tool.outputSchema, output));
  return {
    name,
    description: tool.description,
    inputSchema: objectSchema(tool.inputSchema, { [BENCH_ARGUMENT]: BENCH_PROPERTY }),
    outputSchema: agreed ? objectSchema(output) : undefined,
    annotations: annotationsFor(risk ?? tool.risk),
  };
}
