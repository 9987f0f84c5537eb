import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { argumentsOf, fieldsOf, textOf } from './fields.js';

const volts = fieldsOf({
  properties: { volts: { type: 'number', minimum: 0, maximum: 5 } },
  required: ['volts'],
});

it.each([
  [' 3.3 ', 3.3],
  ['.5', 0.5],
  ['2E-3', 0.002],
  ['0x1F', 31],
  ['-0.0', -0],
  ['99', 99],
])('reads %j as %d', (text, value) => {
  expect(argumentsOf(volts, () => text)).toEqual({ volts: value });
});

it.each(['', ' ', '1,5', '1,500', '5 V', '5m', '1e999', '1.2.3', '9007199254740993', '0xffffffffffffffff'])(
  'refuses %j as a number',
  (text) => {
    expect(() => argumentsOf(volts, () => text)).toThrow(/^volts/);
  },
);

it('sends again just what it shows', async () => {
  const properties = {
    n: { type: 'number' },
    on: { type: 'boolean' },
    mode: { enum: ['1', 1] },
    text: { type: 'string' },
    list: {},
  };
  const fields = fieldsOf({ properties, required: ['text'] });
  const values = fc.record(
    {
      n: fc.double({ noNaN: true, min: 1e-300, max: 1e15 }),
      on: fc.boolean(),
      mode: fc.constantFrom('1', 1),
      text: fc.string(),
      list: fc.array(fc.string()),
    },
    { requiredKeys: ['text'] },
  );
  await fc.assert(
    fc.property(values, (args) => {
      expect(argumentsOf(fields, (field) => textOf(field, args[field.name]))).toEqual(args);
    }),
    { seed: 1 },
  );
});
