// The endpoints of the 1024-point FFTScope design. Wires have masks, and triggers have bit indexes.

export const FFT_LENGTH = 1024;
export const BIN_COUNT = FFT_LENGTH / 2;

export const GENERATOR = {
  name: 'generator',
  control: { address: 0x00, reset: 0b01, disableDac: 0b10 },
  status: { address: 0x20, clockLocked: 0b01, dacReady: 0b10 },
  trigger: { address: 0x40, submit: 0 },
  /** Bin n has its real part in register 2n and its imaginary part in 2n + 1, as 22-bit signed numbers. */
  registers: { count: 2 * BIN_COUNT, bits: 22, fullScale: 0x1fffff },
} as const;

export const DIGITIZER = {
  name: 'digitizer',
  control: { address: 0x01, reset: 0b1 },
  status: { address: 0x21, clockLocked: 0b01, frameReady: 0b10 },
  trigger: { address: 0x42, fill: 0 },
  /** Pairs of little-endian int16, channel 1 first. */
  output: { address: 0xa0, bytes: 4 * FFT_LENGTH },
} as const;

export const ANALYSER = {
  name: 'spectrum analyser',
  control: { address: 0x02, reset: 0b1 },
  status: { address: 0x22, clockLocked: 0b001, inputEmpty: 0b010, outputReady: 0b100 },
  trigger: { address: 0x41, start: 0 },
  /** One channel's samples, as little-endian int16. */
  input: { address: 0x80, bytes: 2 * FFT_LENGTH },
  /** Pairs of little-endian int32, the real part first. */
  output: { address: 0xa1, bytes: 8 * FFT_LENGTH },
} as const;

export type Block = typeof GENERATOR | typeof DIGITIZER | typeof ANALYSER;
