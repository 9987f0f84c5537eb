import type { DeviceInfo } from './board.js';
import { FrontPanelError } from './frontpanel-error.js';

export const FIRST_ADDRESS = {
  'wire-in': 0x00,
  'wire-out': 0x20,
  'trigger-in': 0x40,
  'trigger-out': 0x60,
  'pipe-in': 0x80,
  'pipe-out': 0xa0,
} as const;

export type EndpointKind = keyof typeof FIRST_ADDRESS;

const BANK_SIZE = 32;
// Where the rule is not known, the SDK is left to apply it.
const LENGTH_UNIT = { unknown: 1, USB2: 2, PCIe: 8, USB3: 16, GEN3: 1 };
const LARGEST_USB3_BLOCK = { unknown: 16384, full: 64, high: 1024, super: 16384 };
// The SDK takes a C `long`, which has 32 bits on Windows.
const LONGEST_TRANSFER = 2 ** 31 - 1;

export function bankOf(kind: EndpointKind, valueAt: (address: number) => number): number[] {
  const bank: number[] = [];
  for (let index = 0; index < BANK_SIZE; index++) bank.push(valueAt(FIRST_ADDRESS[kind] + index));
  return bank;
}

/** Returns the endpoint's index in its bank. */
export function checkAddress(kind: EndpointKind, address: number): number {
  const first = FIRST_ADDRESS[kind];
  if (isWithin(address, first, first + BANK_SIZE - 1)) return address - first;
  const range = `${kind} addresses run from ${hex(first)} to ${hex(first + BANK_SIZE - 1)}`;
  throw new FrontPanelError(`Using ${kind} ${hex(address)}`, 'InvalidEndpoint', range);
}

/** Returns the word unsigned. Negative ones are accepted because JavaScript's bit operators give them. */
export function checkWord(word: number): number {
  if (isWithin(word, -(2 ** 31), 2 ** 32 - 1)) return word >>> 0;
  throw new FrontPanelError(`Using ${word}`, 'InvalidParameter', 'it is not a 32-bit integer');
}

export function checkTriggerBit(info: DeviceInfo, bit: number): void {
  const highest = (info.triggerWidth || 32) - 1;
  if (isWithin(bit, 0, highest)) return;
  const rule = `it must be an index from 0 to ${highest}, not a mask`;
  throw new FrontPanelError(`Using trigger bit ${bit}`, 'InvalidParameter', rule);
}

export function checkTransfer(info: DeviceInfo, length: number, blockSize?: number): void {
  if (blockSize !== undefined) checkBlockSize(info, blockSize);
  const unit = blockSize ?? LENGTH_UNIT[info.interfaceType];
  if (length % unit === 0 && length <= LONGEST_TRANSFER) return;
  const rule = `the length must be a multiple of ${unit}, and under 2 GiB`;
  throw new FrontPanelError(`A transfer of ${length} bytes`, 'UnsupportedFeature', rule);
}

/** Returns the length, if all of it was moved. The SDK reports a short transfer as a success. */
export function checkMoved(operation: string, moved: number, length: number): number {
  if (moved === length) return length;
  throw new FrontPanelError(operation, 'TransferError', `only ${moved} of ${length} bytes were moved`);
}

function checkBlockSize({ interfaceType, usbSpeed }: DeviceInfo, size: number): void {
  const refuse = (rule: string) =>
    new FrontPanelError(`Using blocks of ${size} bytes`, 'InvalidBlockSize', `the size must be ${rule}`);
  if (!isWithin(size, 1, LONGEST_TRANSFER)) throw refuse('a positive integer');
  if (interfaceType === 'USB2' && (size % 2 !== 0 || size > 1024)) throw refuse('even, and at most 1024');
  const largest = LARGEST_USB3_BLOCK[usbSpeed];
  if (interfaceType === 'USB3' && (!isWithin(size, 16, largest) || (size & (size - 1)) !== 0)) {
    throw refuse(`a power of two from 16 to ${largest} on this ${usbSpeed}-speed link`);
  }
}

export function isWithin(value: number, lowest: number, highest: number): boolean {
  return Number.isInteger(value) && value >= lowest && value <= highest;
}

export function hex(address: number): string {
  return isWithin(address, 0, Infinity) ? `0x${address.toString(16).padStart(2, '0')}` : String(address);
}
