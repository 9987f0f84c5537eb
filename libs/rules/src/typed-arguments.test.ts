import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { typedArguments } from './typed-arguments.js';

const read = (property: object, value: unknown): unknown =>
  typedArguments({ properties: { x: property } }, { x: value }).x;
const inUnit = (unit: string) => ({ type: 'number', 'x-unit': unit, minimum: 1, maximum: 9 });

it.each([
  [inUnit('V'), '5.0', 5],
  [inUnit('V'), ' 500 mV ', 0.5],
  [inUnit('V'), '3.3v', 3.3],
  [inUnit('A'), '1e2 uA', 0.0001],
  [inUnit('Hz'), '5.000000001 GHz', 5000000001],
  [inUnit('Hz'), '1 MHZ', 1e6],
  [inUnit('Hz'), '1 mHz', 0.001],
  [inUnit('V'), 'MAX', 9],
  [{ type: 'boolean' }, 'OFF', false],
  [{ type: 'boolean' }, 1, true],
  [{ type: 'boolean' }, 'maybe', 'maybe'],
  [{ type: 'string', enum: ['VOLTage', 'CURRent'] }, 'volt', 'VOLTage'],
  [{ type: 'string', enum: ['ON', 'OFF'] }, false, 'OFF'],
  [{ type: 'string', enum: ['1', '2'] }, 2, '2'],
  [{ type: 'string' }, 5, '5'],
  [{ type: 'integer' }, '0x20', 32],
  [{ type: ['integer', 'string'] }, '7', 7],
  [
    { type: 'array', items: { type: 'object', properties: { on: { type: 'boolean' } } } },
    [{ on: 'yes' }],
    [{ on: true }],
  ],
])('reads for %j the value %j as %j', (property, given, value) =>
  expect(read(property, given)).toEqual(value),
);

it.each([
  ['V', ''],
  ['V', '5,0'],
  ['V', '0x10'],
  ['V', '5 A'],
  ['V', '5 MV'],
  ['V', '5 m'],
  ['V', '1e999'],
  ['Hz', '1 mhz'],
  ['mV', '5 MV'],
  ['mV', '5 V'],
])('refuses for a number in %s the text %j', (unit, text) => {
  expect(() => read(inUnit(unit), text)).toThrow('"x" must be a number');
});

it('keeps every digit', async () => {
  const numbers = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((number) => number !== 0);
  await fc.assert(
    fc.property(numbers, (number) => void expect(read(inUnit('V'), `${number} V`)).toBe(number)),
    { seed: 4 },
  );
});
