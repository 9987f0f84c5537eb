import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Parameter, TextReturns, WaveformReturns } from '../profile/profile.js';
import { unitsOf } from '../scpi/message.js';
import { schemaOf } from './parameter-schema.js';
import { readingOf } from './reading.js';
import { render } from './template.js';
import { blockOf, decodeWaveform } from './waveform.js';

const only = (type: Parameter['type'], more = {}) => new Map([['x', { type, description: '', ...more }]]);
const VOLTS: TextReturns = { type: 'float', unit: 'V', elementType: 'float', separator: ',' };

test('gives a range and a unit in the schema', () => {
  expect(schemaOf(only('float', { min: -21, max: 21, unit: 'V' }), ['x'])).toEqual({
    type: 'object',
    properties: { x: { type: 'number', minimum: -21, maximum: 21, description: '(unit: V)', 'x-unit': 'V' } },
    required: ['x'],
    additionalProperties: false,
  });
});

test.each([
  ['float', 'A {x}', 1e-7, 'A 1e-7'],
  ['int', 'A {x}', 5000000001, 'A 5000000001'],
  ['bool', 'A {x}', true, 'A 1'],
  ['string', 'A "{x}"', 'a";*RST {x}', 'A "a"";*RST {x}"'],
  ['string', 'A (@{x})', '101,103:105', 'A (@101,103:105)'],
  ['string', 'A {x}', '1,2', 'A 1,2'],
] as const)('renders a %s in %s', (type, template, x, message) => {
  expect(render(template, only(type), { x })).toBe(message);
});

test.each([
  ['A "{x}"', 'a\n'],
  ['A {x}', '#15'],
  ['A {x},5', '1,30'],
  ['A:{x} 1', 'B:C'],
  ['a.b = {x}', '1 reset()'],
  ['f("{x}")', '\\'],
])('refuses text that would break out of %s', (template, x) => {
  expect(() => render(template, only('string'), { x })).toThrow('"x"');
});

test('never lets text change the commands or the number of arguments', async () => {
  const shapeOf = (message: string) =>
    unitsOf(message).map((u) => [u.nodes.length, u.isQuery, u.args.length]);
  const templates = fc.constantFrom('A {x},1;B', 'A "{x}",1', "A '{x}';B?", 'A{x}:B 1', 'A (@{x}),1');
  const texts = fc.string({ unit: fc.constantFrom(...'aa11;,:?"\'()@# '), maxLength: 4 });
  const property = fc.property(templates, texts, (template, x) => {
    let message = '';
    try {
      message = render(template, only('string'), { x });
    } catch {
      fc.pre(false);
    }
    expect(shapeOf(message)).toEqual(shapeOf(template));
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('reads back each number that it writes', async () => {
  const property = fc.property(fc.double({ min: -1e37, max: 1e37, noNaN: true }), (x) => {
    expect(readingOf(VOLTS, render('{x}', only('float'), { x })).value).toBe(x + 0);
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  [':CH1:SCALE +1.23E-03 V\r\n', { value: 0.00123 }],
  ['+9.90000000E+37', { value: null, status: 'overload' }],
  ['-9.9E37', { value: null, status: 'negative_overload' }],
  ['9.909999530e37', { value: null, status: 'not_a_number' }],
  ['NAN', { value: null, status: 'not_a_number' }],
])('reads %j', (raw, reading) => {
  expect(readingOf(VOLTS, raw)).toEqual({ ...reading, unit: 'V' });
});

test.each(['', '1.0\n\n2.0', '1,2', '5 mV', 'ERROR 5'])('takes no number from %j', (raw) => {
  expect(() => readingOf(VOLTS, raw)).toThrow(JSON.stringify(raw));
});

test('names fields, and flags an overload among them', () => {
  const fields: TextReturns['fields'] = [
    { name: 'v', type: 'float', unit: 'V' },
    { name: 'on', type: 'bool' },
  ];
  expect(readingOf({ ...VOLTS, fields }, '9.9E37,ON')).toEqual({
    value: { v: null, on: true },
    units: { v: 'V' },
    status: 'overload',
  });
});

test('takes a block by its length', () => {
  expect(blockOf(Buffer.from('#14a\nb\n\n')).toString()).toBe('a\nb\n');
  expect(() => blockOf(Buffer.from('#14ab'))).toThrow('2 of the 4');
});

test('scales a waveform by its preamble', () => {
  const positions = { x_increment: 0, x_start: 1, x_reference: 2, y_scale: 3, y_offset: 4, y_reference: 5 };
  const preamble = { query: 'P?', positions };
  const returns: WaveformReturns = {
    type: 'waveform',
    setup: [],
    samples: 'int16',
    separator: ',',
    bigEndian: true,
    preamble,
  };
  const reply = Buffer.from('#14\x01\x00\xff\xfe', 'latin1');
  expect(decodeWaveform(returns, reply, { preamble: '2,10,1,0.5,1,2' })).toEqual({
    samples: Float32Array.of(128, -1),
    xStart: 8,
    xIncrement: 2,
    min: -1,
    max: 128,
  });
  expect(
    decodeWaveform({ ...returns, samples: 'int8' }, reply, { preamble: '2,10,1,0.5,1,2' }),
  ).toMatchObject({ samples: Float32Array.of(0.5, 0, -0.5, -1), min: -1, max: 0.5 });
});
