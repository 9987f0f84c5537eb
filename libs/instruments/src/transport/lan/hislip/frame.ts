import { lengthOf, type ByteQueue } from '../../stream/byte-queue.js';
import { MAX_UNREAD_BYTES } from '../../stream/channel.js';

export const TYPE = {
  initialize: 0,
  initializeResponse: 1,
  fatalError: 2,
  error: 3,
  data: 6,
  dataEnd: 7,
  deviceClearComplete: 8,
  deviceClearAcknowledge: 9,
  interrupted: 13,
  asyncMaximumMessageSize: 15,
  asyncMaximumMessageSizeResponse: 16,
  asyncInitialize: 17,
  asyncInitializeResponse: 18,
  asyncDeviceClear: 19,
  asyncDeviceClearAcknowledge: 23,
} as const;

/** 1.0, in the upper half of a parameter. */
export const VERSION = 0x0100_0000;
/** "BG", in the lower half of a parameter. */
export const VENDOR = 0x4247;
export const DEFAULT_MAX_FRAME_BYTES = 1024 * 1024;

const PROLOGUE = 'HS';
const HEADER_BYTES = 16;

export interface Frame {
  type: number;
  control: number;
  parameter: number;
  payload: Buffer[];
}

export function encodeFrame(
  type: number,
  { control = 0, parameter = 0, payload = [] }: Partial<Frame> = {},
): Buffer[] {
  const header = Buffer.alloc(HEADER_BYTES);
  header.write(PROLOGUE, 'latin1');
  header.writeUInt8(type, 2);
  header.writeUInt8(control, 3);
  header.writeUInt32BE(parameter, 4);
  header.writeBigUInt64BE(BigInt(lengthOf(payload)), 8);
  return [header, ...payload];
}

/** Cuts a message into Data frames and a DataEnd. `fields` is asked once for each, in order. */
export function encodeMessage(
  message: ByteQueue,
  maxFrameBytes: number,
  fields: () => Partial<Frame>,
): Buffer[] {
  const parts: Buffer[] = [];
  do {
    const payload = message.take(Math.max(1, maxFrameBytes - HEADER_BYTES));
    parts.push(...encodeFrame(message.length > 0 ? TYPE.data : TYPE.dataEnd, { ...fields(), payload }));
  } while (message.length > 0);
  return parts;
}

export function encodeSize(size: number): Buffer[] {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(BigInt(size));
  return [bytes];
}

export function sizeIn({ payload }: Frame): number {
  return Number(Buffer.concat(payload).readBigUInt64BE());
}

export class FrameDecoder {
  private header?: Buffer;

  next(bytes: ByteQueue): Frame | undefined {
    if (!this.header && bytes.length < HEADER_BYTES) return undefined;
    const header = (this.header ??= bytes.read(HEADER_BYTES));
    if (header.toString('latin1', 0, 2) !== PROLOGUE) throw new Error('The other end does not speak HiSLIP.');
    const length = Number(header.readBigUInt64BE(8));
    if (length > MAX_UNREAD_BYTES) throw new Error('A HiSLIP message is longer than the limit.');
    if (bytes.length < length) return undefined;
    this.header = undefined;
    return {
      type: header.readUInt8(2),
      control: header.readUInt8(3),
      parameter: header.readUInt32BE(4),
      payload: bytes.take(length),
    };
  }
}
