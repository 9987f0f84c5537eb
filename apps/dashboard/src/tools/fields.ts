import { messageOf } from '#contracts/errors';
import { assertExactNumbers, isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';

/** One argument, as a person enters it. Its text is empty while it has no value. */
export interface Field {
  name: string;
  sort: 'choice' | 'number' | 'text' | 'json';
  isRequired: boolean;
  /** Of a choice, whose text is the JSON of one of these. */
  choices: unknown[];
  unit?: string;
  /** Its range and its default. */
  hint: string;
  description?: string;
}

export function fieldsOf(parameters: JsonObject): Field[] {
  const { required } = parameters;
  return Object.entries(propertiesOf(parameters)).map(([name, declared]) => {
    const schema = isJsonObject(declared) ? declared : {};
    const choices: unknown[] = Array.isArray(schema.enum)
      ? schema.enum
      : schema.type === 'boolean'
        ? [false, true]
        : [];
    return {
      name,
      sort: choices.length > 0 ? 'choice' : sortOf(schema.type),
      isRequired: Array.isArray(required) && required.includes(name),
      choices,
      unit: [schema['x-unit'], schema.unit].find((unit) => typeof unit === 'string'),
      hint: hintOf(schema),
      description: typeof schema.description === 'string' ? schema.description : undefined,
    };
  });
}

export function textOf({ sort }: Field, value: unknown): string {
  if (value === undefined) return '';
  return sort === 'text' && typeof value === 'string' ? value : JSON.stringify(value);
}

/** Nothing is guessed, rounded or brought into range: what is not plainly a value is an error. */
export function argumentsOf(fields: Field[], textFor: (field: Field) => string): JsonObject {
  const given = fields.flatMap((field) => {
    const text = textFor(field);
    if (field.sort === 'text') return text || field.isRequired ? [[field.name, text] as const] : [];
    if (text.trim()) return [[field.name, valueOf(field, text.trim())] as const];
    if (field.isRequired) throw new Error(`${field.name} needs a value.`);
    return [];
  });
  return Object.fromEntries(given);
}

function valueOf({ name, sort }: Field, text: string): unknown {
  if (sort === 'number') {
    const number = /^([+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|0x[\da-f]+)$/i.test(text) ? Number(text) : NaN;
    const isExact =
      Number.isSafeInteger(number) || (Number.isFinite(number) && !/^([+-]?\d+|0x.*)$/i.test(text));
    if (isExact) return number;
    throw new Error(
      `${name}: "${text}" is no usable number. Write it like 1.5, 2e-3 or 0x1f, without a comma or a unit.`,
    );
  }
  try {
    assertExactNumbers(text);
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${name} needs JSON, in which text has double quotes: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

function sortOf(type: unknown): Field['sort'] {
  if (type === 'number' || type === 'integer') return 'number';
  return type === 'string' ? 'text' : 'json';
}

function hintOf(schema: JsonObject): string {
  const [least, most] = [schema.minimum, schema.maximum];
  const bounds = { '≥': least, '>': schema.exclusiveMinimum, '≤': most, '<': schema.exclusiveMaximum };
  const range =
    typeof least === 'number' && typeof most === 'number'
      ? [`${least} to ${most}`]
      : Object.entries(bounds).flatMap(([sign, bound]) =>
          typeof bound === 'number' ? `${sign} ${bound}` : [],
        );
  return [...range, ...('default' in schema ? [`default ${JSON.stringify(schema.default)}`] : [])].join(', ');
}
