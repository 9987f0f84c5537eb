import { isTypedArray } from 'node:util/types';
import { messageOf } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { viewBytes } from '../board/bytes.js';

const TOO_LARGE = `it is larger than ${LIMITS.resultBytes} bytes`;

/** A handler's value as JSON. Throws where JSON would quietly say something else. */
export function toResultText(value: unknown): JsonText {
  try {
    const text = (JSON.stringify(value, faithfully) as string | undefined) ?? 'null';
    if (Buffer.byteLength(text) > LIMITS.resultBytes) throw new Error(TOO_LARGE);
    return text;
  } catch (error) {
    throw new Error(`The tool did run, but its result cannot be returned: ${messageOf(error)}.`, {
      cause: error,
    });
  }
}

function faithfully(this: JsonObject, key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw notJson(key, String(value));
  if (typeof value === 'bigint') throw notJson(key, 'a BigInt');
  if (typeof value !== 'object') return value;
  if (value instanceof Map || value instanceof Set || value instanceof Promise) {
    throw notJson(key, `a ${value.constructor.name}`);
  }
  // `value` has been through `toJSON`, which wraps a Buffer in an object.
  const original = this[key];
  const list =
    original instanceof ArrayBuffer || original instanceof DataView ? viewBytes(original) : original;
  if (!isTypedArray(list)) return value;
  if (list.length * '0,'.length > LIMITS.resultBytes) throw new Error(TOO_LARGE);
  return Array.from<unknown>(list);
}

function notJson(key: string, what: string): Error {
  return new Error(`${key ? `"${key}"` : 'it'} is ${what}, which JSON cannot hold`);
}
