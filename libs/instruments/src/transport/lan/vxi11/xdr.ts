import { lengthOf, type ByteQueue } from '../../stream/byte-queue.js';

/** A number is one word. A list of chunks is one piece of variable-length data. */
export type XdrValue = number | Buffer[];

const paddingOf = (length: number) => -length & 3;

export function encodeXdr(values: XdrValue[]): Buffer[] {
  return values.flatMap((value) => {
    if (typeof value === 'number') return word(value);
    const length = lengthOf(value);
    return [word(length), ...value, Buffer.alloc(paddingOf(length))];
  });
}

export function readWord(bytes: ByteQueue): number {
  return bytes.read(4).readUInt32BE();
}

export function readData(bytes: ByteQueue): Buffer[] {
  const length = readWord(bytes);
  if (length > bytes.length) throw new Error('An RPC message holds less data than it declares.');
  const data = bytes.take(length);
  bytes.take(paddingOf(length));
  return data;
}

function word(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
