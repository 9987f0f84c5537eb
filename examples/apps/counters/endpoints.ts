// The endpoints of the Counters design.

/** Wire-in, and its masks. */
export const CONTROL = { address: 0x00, reset1: 0b001, disable1: 0b010, autocount2: 0b100 } as const;

/** Wire-outs. */
export const COUNT = { 1: 0x20, 2: 0x21 } as const;

/** Trigger-in for counter 2, and its bit indexes. */
export const STEP = { address: 0x40, reset: 0, up: 1, down: 2 } as const;

/** Trigger-outs, and their masks. */
export const EVENTS1 = { address: 0x60, is00: 0b01, is80: 0b10 } as const;
export const EVENTS2 = { address: 0x61, isFF: 0b01 } as const;
