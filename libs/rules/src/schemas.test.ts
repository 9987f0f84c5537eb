import { expect, it } from 'vitest';
import { validatorFor } from './schemas.js';

const SELF = { $ref: '#' };
const ref = (name: string | number) => ({ $ref: `#/$defs/${name}` });

/** Each of 30 definitions uses the next one twice. */
function doubling(twice: (next: object) => object) {
  const levels = Array.from({ length: 30 }, (_, level) => [level, twice(ref(level + 1))]);
  return { ...ref(0), $defs: { ...Object.fromEntries(levels), 30: { type: 'number' } } };
}

it.each([
  [SELF, /"#" loops/],
  [{ $ref: '#/' }, /"#\/" loops/],
  [{ if: { required: ['rare'] }, then: { not: SELF } }, /loops/],
  [{ dependentSchemas: { rare: SELF } }, /loops/],
  [{ properties: { x: ref('a') }, $defs: { a: { anyOf: [ref('b')] }, b: ref('a') } }, /"#\/\$defs\/a" loops/],
  [{ ...ref('a%20b~1c'), $defs: { 'a b/c': { allOf: [SELF] } } }, /loops/],
  [doubling((next) => ({ allOf: [next, next] })), /more than 32000 times/],
  [doubling((next) => ({ items: next, contains: next })), /more than 32000 times/],
  [{ allOf: [{ properties: { a: SELF } }, { properties: { a: SELF } }] }, /more than 32000 times/],
  [{ properties: { a: SELF }, patternProperties: { a: SELF } }, /more than 32000 times/],
  [{ $dynamicRef: '#a' }, /not supported/],
  [{ $id: 'urn:a', allOf: [{ $ref: 'urn:a' }] }, /must be a path within the schema/],
  [{ items: { $id: 'urn:inner', allOf: [SELF] } }, /only the top may have an \$id/],
  [ref('constructor'), /leads nowhere/],
])('refuses a schema whose $refs are unbounded (%#)', (schema, cause) => {
  expect(() => validatorFor(schema)).toThrow(cause);
});

it('accepts a tree, any JSON value, and shared definitions', () => {
  const tree = validatorFor({ type: 'object', properties: { left: SELF, right: SELF } });
  expect(tree({ left: { right: {} } })).toBeUndefined();
  expect(tree({ left: { right: 1 } })).toBe('"left.right" must be object');

  const json = validatorFor({
    anyOf: [
      { type: 'number' },
      { type: 'array', items: SELF },
      { type: 'object', additionalProperties: SELF },
    ],
  });
  expect([json({ a: [1, { b: 2 }] }), typeof json({ a: ['text'] })]).toEqual([undefined, 'string']);

  expect(validatorFor(doubling((next) => ({ properties: { a: next, b: next } })))({})).toBeUndefined();
});

it('does not mistake data or a property name for a $ref', () => {
  const fits = validatorFor({ properties: { $ref: { const: SELF } }, default: SELF });
  expect([fits({ $ref: SELF }), typeof fits({ $ref: 1 })]).toEqual([undefined, 'string']);
});

it('finds duplicate items without comparing every pair', () => {
  const fits = validatorFor({ uniqueItems: true });
  let reads = 0;
  const items = Array.from({ length: 1000 }, (_, index) => ({
    get value() {
      reads++;
      return index;
    },
  }));
  expect(fits(items)).toBeUndefined();
  expect(reads).toBeLessThan(10 * items.length);
  expect(
    fits([
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ]),
  ).toBe('The value must not have duplicate items');
  expect([fits([1, '1']), validatorFor({ uniqueItems: false })([1, 1])]).toEqual([undefined, undefined]);
});
