import { messageOf } from '#contracts/errors';
import { faithfulJson } from '#contracts/faithful-json';
import type { JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';

/** A handler's value as JSON. */
export function toResultText(value: unknown): JsonText {
  try {
    const text = faithfulJson(value, LIMITS.resultBytes);
    if (Buffer.byteLength(text) <= LIMITS.resultBytes) return text;
    throw new Error(`it is larger than ${LIMITS.resultBytes} bytes`);
  } catch (error) {
    throw new Error(`The tool did run, but its result cannot be returned: ${messageOf(error)}.`, {
      cause: error,
    });
  }
}
