export type JsonObject = Record<string, unknown>;

/** One serialised JSON value. Results travel as text, so that no hop parses what it only passes on. */
export type JsonText = string;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A JSON Schema's own properties, by name. */
export function propertiesOf({ properties }: JsonObject): JsonObject {
  return isJsonObject(properties) ? properties : {};
}

/** Throws for a number in the text that JavaScript would silently turn into another, such as a 64-bit value. */
export function assertExactNumbers(text: JsonText): void {
  if (!/\d{16}|\d[eE]\+?\d{3}/.test(text)) return;
  JSON.parse(text, (_, value: unknown, context?: { source?: string }) => {
    const source = context?.source ?? '';
    if (typeof value !== 'number') return value;
    if (
      Number.isSafeInteger(value) ||
      String(value) === source ||
      (Number.isFinite(value) && /[.e]/i.test(source))
    )
      return value;
    throw new Error(`the number ${source.slice(0, 40)} cannot be held exactly`);
  });
}
