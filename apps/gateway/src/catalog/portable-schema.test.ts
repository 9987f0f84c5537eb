import { Ajv } from 'ajv';
import { expect, it } from 'vitest';
import { validatorFor } from '#rules/schemas';
import { portableSchema } from './portable-schema.js';

const shown = (schema: object, use: 'input' | 'output' = 'input') =>
  JSON.parse(JSON.stringify(portableSchema({ ...schema }, use)));
const text = { type: 'string' };
const number = { type: 'number' };

it.each([
  [{ type: ['string', 'null'] }, text],
  [
    { anyOf: [text, { type: 'null' }], description: 'A name.' },
    { ...text, description: 'A name.' },
  ],
  [{ type: ['string', 'number'] }, { anyOf: [text, number] }],
  [{ oneOf: [{ const: 'on' }, { const: 'off' }] }, { ...text, enum: ['on', 'off'] }],
  [
    { ...text, oneOf: [{ const: 'cv' }, { const: 'cc' }] },
    { ...text, enum: ['cv', 'cc'] },
  ],
  [{ type: 'array' }, { type: 'array', items: {} }],
  [
    { type: 'array', prefixItems: [number, number] },
    { type: 'array', items: number },
  ],
  [{ type: 'object' }, { type: 'object', properties: {} }],
  [
    { $ref: '#/$defs/volts', description: 'Level.' },
    { ...number, maximum: 5, description: 'Level. (at most 5)' },
  ],
  [
    { anyOf: [{ $ref: '#/$defs/volts' }, { type: 'null' }], description: 'Level.' },
    { ...number, maximum: 5, description: 'Level. (at most 5)' },
  ],
  [{ ...text, 'x-mcp-header': 'not valid' }, text],
  [{ $ref: '#/$defs/nowhere' }, {}],
])('shows the argument %j', (a, expected) => {
  expect(shown({ $defs: { volts: { ...number, maximum: 5 } }, properties: { a } }).properties.a).toEqual(
    expected,
  );
});

it('shows that a required argument may be null', () => {
  const { properties } = shown({ properties: { a: { type: ['number', 'null'] } }, required: ['a'] });
  expect(properties.a).toEqual({ anyOf: [number, { type: 'null' }] });
});

it('folds combinators at the top into one set of arguments', () => {
  const schema = {
    allOf: [{ properties: { channel: number }, required: ['channel'] }],
    oneOf: ['volts', 'amps'].map((unit) => ({
      properties: { mode: { const: unit }, [unit]: number },
      required: [unit],
    })),
  };
  expect(shown(schema)).toEqual({
    type: 'object',
    description: 'Give volts, or amps.',
    required: ['channel'],
    properties: { channel: number, mode: { ...text, enum: ['volts', 'amps'] }, volts: number, amps: number },
  });
});

it('stays small for references that recur or multiply', () => {
  const level = (n: number) => ({
    type: 'object',
    properties: Object.fromEntries(
      [...'abcdefgh'].map((name) => [name, { $ref: `#/$defs/${(n + 1) % 20}` }]),
    ),
  });
  const $defs = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [n, level(n)]));
  const listed = JSON.stringify(shown({ $defs, ...level(0) }));
  expect(listed.length).toBeLessThan(64_000);
  expect(listed).not.toContain('$ref');
});

it.each([
  [{ type: ['number', 'null'] }, null],
  [{ type: 'string', format: 'date-time' }, 'today'],
  [{ type: 'array', prefixItems: [text], items: number }, ['V', 1]],
  [{ type: 'array', allOf: [{ prefixItems: [text] }], items: true }, ['V', 1]],
  [{ type: 'object', patternProperties: { '^ch': number }, additionalProperties: false }, { ch1: 1 }],
  [{ properties: { b: number } }, 'no object'],
  [{ oneOf: [{ type: 'object', required: ['x'] }, { type: 'null' }] }, null],
  [{ anyOf: [number, {}] }, 'anything'],
  [{ anyOf: [{ $ref: '#' }, { type: 'null' }] }, { a: { a: null } }],
])('lets a draft-07 client accept a result that fits %j', (a, value) => {
  const schema = { type: 'object', properties: { a } };
  expect(validatorFor(schema)({ a: value })).toBeUndefined();
  expect(new Ajv({ strict: false }).validate(shown(schema, 'output'), { a: value })).toBe(true);
});
