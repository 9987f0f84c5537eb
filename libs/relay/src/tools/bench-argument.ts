import { isJsonObject, type JsonObject } from '#contracts/json';
import { followReference } from '#rules/schema-cost';
import { BENCH_ARGUMENT } from '#rules/tool-names';
import { IN_PLACE } from './subschemas.js';

/** What callers name a server's own `bench` argument, since `bench` picks the device. */
export const STAND_IN = 'server_bench';

/** The schema with that argument renamed, or nothing if it has none. Its `$ref`s must be known to end. */
export function withStandIn(root: JsonObject): JsonObject | undefined {
  const names = new Set<string>();
  const rename = (name: unknown): unknown => (name === BENCH_ARGUMENT ? STAND_IN : name);
  const restate = (schema: unknown): unknown => {
    if (Array.isArray(schema)) return schema.map(restate);
    if (!isJsonObject(schema)) return schema;
    const { $ref, ...copy } = schema;
    // A definition may serve inner values too, so it is copied and not changed.
    if (typeof $ref === 'string') copy.allOf = [followReference(root, $ref), copy.allOf ?? []].flat();
    for (const keyword of IN_PLACE) if (keyword in copy) copy[keyword] = restate(copy[keyword]);
    if (Array.isArray(copy.required)) copy.required = copy.required.map(rename);
    if (isJsonObject(copy.properties)) {
      const entries = Object.entries(copy.properties);
      for (const [name] of entries) names.add(name);
      copy.properties = Object.fromEntries(entries.map(([name, inner]) => [rename(name), inner]));
    }
    return copy;
  };
  const restated = restate(root) as JsonObject;
  if (!names.has(BENCH_ARGUMENT)) return undefined;
  if (names.has(STAND_IN)) throw new Error(`it has both "${BENCH_ARGUMENT}" and "${STAND_IN}" as arguments`);
  return restated;
}

export function withoutStandIn({ [STAND_IN]: value, ...args }: JsonObject): JsonObject {
  return value === undefined ? args : { ...args, [BENCH_ARGUMENT]: value };
}
