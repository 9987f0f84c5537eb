import { endianness } from 'node:os';
import { BenchgateError } from '#contracts/errors';
import type { Scale, WaveformReturns } from '../profile/profile.js';
import { badReply, itemsOf, LEAST_OVERLOAD, numberIn, statusOf } from './reply-values.js';

export interface Waveform {
  /** An overload is NaN. */
  samples: Float32Array | Float64Array;
  xStart: number;
  xIncrement: number;
  /** Null if no sample is a number. */
  min: number | null;
  max: number | null;
}

/** The replies to the profile's preamble and axis queries. */
export interface Axes {
  preamble?: string;
  xStart?: string;
  xIncrement?: string;
}

type Range = Pick<Waveform, 'min' | 'max'>;

const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  float32: Float32Array,
  float64: Float64Array,
};
const SWAPS: Record<number, 'swap16' | 'swap32' | 'swap64'> = { 2: 'swap16', 4: 'swap32', 8: 'swap64' };
const BLOCK_START = /^[\w:,; \r\n]*#(\d)/;
const HEAD_BYTES = 128;
const EVERY_BYTE = Uint8Array.from({ length: 256 }, (_, byte) => byte);

/** The data of an IEEE 488.2 block, which may follow an echoed header. It shares the reply's memory. */
export function blockOf(reply: Buffer): Buffer {
  const head = reply.toString('latin1', 0, HEAD_BYTES);
  const match = BLOCK_START.exec(head);
  if (!match) throw badReply(head, 'where a binary block was expected');
  const digits = Number(match[1]);
  const start = match[0].length + digits;
  if (digits === 0) return reply.subarray(start, reply.at(-1) === 0x0a ? -1 : undefined);

  const count = reply.toString('latin1', start - digits, start);
  if (count.length < digits || /\D/.test(count)) throw badReply(head, 'a block whose length is not a number');
  const data = reply.subarray(start, start + Number(count));
  if (data.length < Number(count)) {
    throw new BenchgateError(
      'device_error',
      `The instrument sent ${data.length} of the ${Number(count)} bytes that its block announced.`,
    );
  }
  return data;
}

/** y = (raw − y_reference) × y_scale + y_offset, and x = (index − x_reference) × x_increment + x_start. */
export function decodeWaveform(returns: WaveformReturns, reply: Buffer, axes: Axes): Waveform {
  const scale = (name: Scale): number | undefined => {
    const position = returns.preamble?.positions[name];
    return position === undefined ? undefined : scaleIn(axes.preamble ?? '', position, name);
  };
  const axis = (text: string | undefined, name: Scale): number | undefined =>
    text === undefined ? scale(name) : scaleIn(text, 0, name);

  const xIncrement = axis(axes.xIncrement, 'x_increment') ?? 1;
  const xStart = (axis(axes.xStart, 'x_start') ?? 0) - (scale('x_reference') ?? 0) * xIncrement;
  const [reference, gain, offset] = [
    scale('y_reference') ?? 0,
    scale('y_scale') ?? 1,
    scale('y_offset') ?? 0,
  ];
  const scaled = (samples: Waveform['samples']): Range => scaleInPlace(samples, reference, gain, offset);
  if (returns.samples === 'uint8' || returns.samples === 'int8') {
    // The longest records are of bytes, and a byte has only 256 values to scale.
    const levels = new Float32Array(new ARRAYS[returns.samples](EVERY_BYTE.buffer));
    scaled(levels);
    return { xStart, xIncrement, ...lookedUp(blockOf(reply), levels) };
  }
  const samples = rawSamples(returns, reply);
  return { samples, xStart, xIncrement, ...scaled(samples) };
}

function lookedUp(bytes: Buffer, levels: Float32Array): Range & { samples: Float32Array } {
  const samples = new Float32Array(bytes.length);
  const seen = new Uint8Array(levels.length);
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] as number;
    samples[index] = levels[byte] as number;
    seen[byte] = 1;
  }
  const used = levels.filter((_, byte) => seen[byte]);
  return { samples, ...scaleInPlace(used, 0, 1, 0) };
}

function scaleIn(reply: string, position: number, name: Scale): number {
  const value = numberIn(itemsOf(reply.trim(), ',')[position] ?? '');
  if (value === undefined || statusOf(value)) throw badReply(reply, `which has no number for ${name}`);
  return value;
}

function rawSamples(returns: WaveformReturns, reply: Buffer): Waveform['samples'] {
  if (returns.samples === 'ascii') return asciiSamples(returns, reply);
  const Raw = ARRAYS[returns.samples === 'bytes' ? 'uint8' : returns.samples];
  const width = Raw.BYTES_PER_ELEMENT;
  const block = blockOf(reply);
  if (block.length % width !== 0) {
    throw new BenchgateError(
      'device_error',
      `The instrument sent ${block.length} bytes, which is no whole number of ${returns.samples} samples.`,
    );
  }
  // A copy, since a typed array must be aligned and the reply must stay as it came.
  const { buffer } = new Uint8Array(block);
  const swap = SWAPS[width];
  if (swap && returns.bigEndian !== (endianness() === 'BE')) Buffer.from(buffer)[swap]();
  const raw = new Raw(buffer);
  return raw instanceof Float32Array || raw instanceof Float64Array ? raw : new Float32Array(raw);
}

function asciiSamples({ separator, unit }: WaveformReturns, reply: Buffer): Float64Array {
  const isBlock = BLOCK_START.test(reply.toString('latin1', 0, HEAD_BYTES));
  const text = (isBlock ? blockOf(reply) : reply).toString('latin1').trim();
  if (isBlock && text === '') return new Float64Array();
  return Float64Array.from(itemsOf(text, separator), (item, index) => {
    const value = numberIn(item, unit);
    if (value === undefined) throw badReply(item, `where sample ${index} was expected`);
    return value;
  });
}

function scaleInPlace(samples: Waveform['samples'], reference: number, scale: number, offset: number): Range {
  let min = Infinity;
  let max = -Infinity;
  for (let index = 0; index < samples.length; index++) {
    const raw = samples[index] as number;
    samples[index] = Math.abs(raw) < LEAST_OVERLOAD ? (raw - reference) * scale + offset : NaN;
    // Read back, so that the range is that of the samples as they are stored.
    const value = samples[index] as number;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return min <= max ? { min, max } : { min: null, max: null };
}
