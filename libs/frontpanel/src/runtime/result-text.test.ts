import { expect, it } from 'vitest';
import { LIMITS } from '#contracts/limits';
import { toResultText } from './result-text.js';

it.each([
  [undefined, 'null'],
  [{ samples: Int16Array.of(-1, 2), at: new Date(0) }, '{"samples":[-1,2],"at":"1970-01-01T00:00:00.000Z"}'],
  [[Buffer.of(1), Uint8Array.of(2).buffer, null], '[[1],[2],null]'],
])('writes %o as %s', (value, text) => {
  expect(toResultText(value)).toBe(text);
});

const circular: Record<string, unknown> = {};
circular.self = circular;

it.each([
  ['it is NaN', NaN],
  ['"1" is -Infinity', Float32Array.of(0, -Infinity)],
  ['"count" is a BigInt', { count: 1n }],
  ['"bins" is a Map', { bins: new Map([[1, 2]]) }],
  ['circular', circular],
  ['larger than', 'é'.repeat(LIMITS.resultBytes / 2)],
  ['larger than', new Uint8Array(LIMITS.resultBytes)],
])('refuses a result, saying that the tool did run and %s', (cause, value) => {
  expect(() => toResultText(value)).toThrow(new RegExp(`^The tool did run.*${cause}`));
});
