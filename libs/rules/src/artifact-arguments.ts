import { isJsonObject, type JsonObject } from '#contracts/json';

/** The hashes that a call names in arguments marked `x-artifact`. They are all that its tool may read. */
export function artifactArguments({ properties }: JsonObject, args: JsonObject): string[] {
  const hashes: string[] = [];
  if (!isJsonObject(properties)) return hashes;
  for (const [name, value] of Object.entries(args)) {
    const schema = properties[name];
    if (typeof value === 'string' && isJsonObject(schema) && schema['x-artifact'] === true)
      hashes.push(value);
  }
  return hashes;
}
