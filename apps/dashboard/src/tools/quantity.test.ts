import { expect, it } from 'vitest';
import { quantityText } from './quantity.js';

it.each([
  [0.0123, 'V', '12.3 mV'],
  [-4.7e-6, 'A', '-4.7 µA'],
  [0, 'V', '0 V'],
  [0.99999999, 'V', '1 V'],
  [1500, 'ohm', '1.5 kΩ'],
  [0.5, 'dBm', '0.5 dBm'],
  [1500, 'mV', '1500 mV'],
  [1e-20, 'A', '1e-20 A'],
  [123456789, undefined, '123456789'],
])('shows %d %s as %s', (value, unit, text) => {
  expect(quantityText(value, unit)).toBe(text);
});
