import { isJsonObject, type JsonObject } from '#contracts/json';

/** These apply to the same value as the schema that holds them. */
export const IN_PLACE = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];

const DIRECT = [
  ...IN_PLACE,
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
];
const BY_NAME = [
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
];

/** A schema and all within it, each with its JSON pointer. A schema may be changed while it is the current one. */
export function* subschemas(schema: unknown, pointer = '#'): Generator<[JsonObject, string]> {
  if (!isJsonObject(schema)) return;
  yield [schema, pointer];
  for (const [keyword, value] of Object.entries(schema)) {
    const isList = DIRECT.includes(keyword) && Array.isArray(value);
    if (isList || (BY_NAME.includes(keyword) && isJsonObject(value)))
      for (const [key, member] of Object.entries(value))
        yield* subschemas(member, `${pointer}/${keyword}/${escaped(key)}`);
    else if (DIRECT.includes(keyword)) yield* subschemas(value, `${pointer}/${keyword}`);
  }
}

function escaped(key: string): string {
  return encodeURIComponent(key.replaceAll('~', '~0').replaceAll('/', '~1'));
}
