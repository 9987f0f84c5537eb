export type JsonObject = Record<string, unknown>;

/** One serialised JSON value. Results travel as text, so that no hop parses what it only passes on. */
export type JsonText = string;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
