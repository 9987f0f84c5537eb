// The design's endpoints. The driver and the simulation share them.

/** Wire-in that sets the output. */
export const CONTROL = 0x00;

/** Wire-out that shows what the output is set to. */
export const STATUS = 0x20;

/** Masks, on both wires. */
export const LEVEL = 0x0fff;
export const ENABLED = 0x1000;
