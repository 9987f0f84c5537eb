import type { JsonObject, JsonText } from './json.js';

/**
 * Throws where JSON would quietly say something else; with `allowNaN`, a number that is not finite becomes null.
 * It uses nothing outside itself, because its text also runs in a script's isolate.
 */
export function faithfulJson(root: unknown, longest: number, allowNaN = false): JsonText {
  const tooLarge = (): Error => new Error(`it is larger than ${longest} bytes`);
  const notJson = (key: string, what: string): Error =>
    new Error(`${key ? `"${key}"` : 'it'} is ${what}, which JSON cannot hold`);

  function faithfully(this: JsonObject, key: string, value: unknown): unknown {
    if (typeof value === 'number' && !allowNaN && !Number.isFinite(value)) throw notJson(key, String(value));
    if (typeof value === 'bigint') throw notJson(key, 'a BigInt');
    if (typeof value !== 'object') return value;
    if (value instanceof Map || value instanceof Set || value instanceof Promise)
      throw notJson(key, `a ${value.constructor.name}`);
    // `value` has been through `toJSON`, which wraps a Buffer in an object.
    let list = this[key];
    if (list instanceof ArrayBuffer) list = new Uint8Array(list);
    if (list instanceof DataView) list = new Uint8Array(list.buffer, list.byteOffset, list.byteLength);
    if (!ArrayBuffer.isView(list) && !Array.isArray(list)) return value;
    const items = list as ArrayLike<unknown>;
    if (items.length * '0,'.length > longest) throw tooLarge();
    return Array.isArray(items) ? value : Array.from(items);
  }

  const text = (JSON.stringify(root, faithfully) as string | undefined) ?? 'null';
  if (text.length > longest) throw tooLarge();
  return text;
}
