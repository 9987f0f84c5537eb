import { expect, it } from 'vitest';
import type { DeviceInfo } from './board.js';
import { checkTransfer } from './endpoints.js';

it.each([
  { link: 'USB2 high', length: 2, good: [2, 6, 1024], bad: [1, 1023, 1026] },
  { link: 'USB3 full', length: 16, good: [16, 64], bad: [8, 48, 128] },
  { link: 'USB3 high', length: 16, good: [16, 1024], bad: [2048] },
  { link: 'PCIe unknown', length: 8, good: [24], bad: [0, 1.5] },
])('applies the pipe rules of a $link link', ({ link, length, good, bad }) => {
  const [interfaceType, usbSpeed] = link.split(' ');
  const info = { interfaceType, usbSpeed } as DeviceInfo;
  expect(() => checkTransfer(info, length)).not.toThrow();
  expect(() => checkTransfer(info, length * 1.5)).toThrow(`multiple of ${length}`);
  for (const size of good) expect(() => checkTransfer(info, size * 3, size)).not.toThrow();
  for (const size of bad) expect(() => checkTransfer(info, size * 2, size)).toThrow('InvalidBlockSize');
});
