import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import type { ScriptTool } from '#contracts/script-run';
import type { ToolDescriptor } from '#contracts/tools';
import type { Target } from '../catalog/catalog.js';

const NOTED = [
  'unit',
  'x-unit',
  'minimum',
  'exclusiveMinimum',
  'maximum',
  'exclusiveMaximum',
  'multipleOf',
  'default',
];

/** A script's `mcp` in TypeScript. `tools` names `steps`, in their order. */
export function declarations(steps: Target[], tools: ScriptTool[]): string {
  const devices = [...Map.groupBy(steps, ({ device }) => device.name)].map(
    ([name, own]) => `  ${key(name)}: {\n${own.map(({ tool }) => method(tool)).join('')}  };\n`,
  );
  const aliases = tools.flatMap(({ device, tool, aliases: names }) =>
    names.map((name) => `    ${key(name)}: Devices[${JSON.stringify(device)}][${JSON.stringify(tool)}];\n`),
  );
  return `interface Devices {
${devices.join('')}}

declare const mcp: {
  devices: Devices;
  tools: {
${aliases.join('')}  };
  args: Record<string, any>;
  sleep(milliseconds: number): Promise<void>;
  progress(done: number, total?: number, message?: string): void;
  record(row: object): void;
};
`;
}

function method({ name, description, risk, inputSchema, outputSchema }: ToolDescriptor): string {
  const optional = Array.isArray(inputSchema.required) && inputSchema.required.length > 0 ? '' : '?';
  const signature = `(args${optional}: ${typeOf(inputSchema)}) => Promise<${typeOf(outputSchema)}>`;
  return `    ${comment(`${description} (${risk})`)}\n    ${key(name)}: ${signature};\n`;
}

/** What has no plain counterpart, such as `$ref`, is `any`. The edge still checks the whole schema. */
function typeOf(schema: unknown): string {
  if (!isJsonObject(schema)) return 'any';
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ') || 'never';
  if (schema.type !== undefined)
    return [schema.type]
      .flat()
      .map((type) => ofType(type, schema))
      .join(' | ');
  const choices = schema.anyOf ?? schema.oneOf;
  return Array.isArray(choices) ? choices.map(typeOf).join(' | ') : 'any';
}

function ofType(type: unknown, schema: JsonObject): string {
  if (type === 'integer') return 'number';
  if (type === 'array') return `Array<${typeOf(schema.prefixItems ? undefined : schema.items)}>`;
  if (type !== 'object')
    return ['number', 'string', 'boolean', 'null'].find((plain) => plain === type) ?? 'any';
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  const members = Object.entries(propertiesOf(schema)).map(
    ([name, property]) =>
      `${notesOn(property)}${key(name)}${required.includes(name) ? '' : '?'}: ${typeOf(property)}`,
  );
  if (schema.additionalProperties !== false || schema.patternProperties) members.push('[other: string]: any');
  return members.length > 0 ? `{ ${members.join('; ')} }` : 'Record<string, never>';
}

function notesOn(schema: unknown): string {
  if (!isJsonObject(schema)) return '';
  const facts = NOTED.filter((name) => name in schema).map(
    (name) => `${name} ${JSON.stringify(schema[name])}`,
  );
  const notes = [schema.description, schema.type === 'integer' && 'integer', ...facts].filter(
    (note) => typeof note === 'string',
  );
  return notes.length > 0 ? `${comment(notes.join(', '))} ` : '';
}

function key(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name);
}

/** A device's words stay a comment. */
function comment(text: string): string {
  return `/** ${text.replace(/\s+/g, ' ').replaceAll('*/', '* /')} */`;
}
