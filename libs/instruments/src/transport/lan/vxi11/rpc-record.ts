import { ByteQueue, lengthOf } from '../../stream/byte-queue.js';
import { MAX_UNREAD_BYTES } from '../../stream/channel.js';
import { encodeXdr, readData, readWord, type XdrValue } from './xdr.js';

export const RPC_VERSION = 2;
export const DIRECTION = { call: 0, reply: 1 } as const;
export const ACCEPTED = 0;
export const ACCEPT_STATUS = { success: 0, noSuchProgram: 1, noSuchVersion: 2, noSuchProcedure: 3 } as const;
/** A credential or a verifier of the flavour "none". */
export const NO_AUTH: XdrValue[] = [0, []];

export interface RpcProgram {
  number: number;
  version: number;
}

const LAST_FRAGMENT = 0x8000_0000;

export function encodeRecord(values: XdrValue[]): Buffer[] {
  const body = encodeXdr(values);
  return [...encodeXdr([LAST_FRAGMENT + lengthOf(body)]), ...body];
}

export function skipAuth(record: ByteQueue): void {
  readWord(record);
  readData(record);
}

/** Joins the fragments in which ONC RPC sends a message over TCP. */
export class RecordDecoder {
  private record = new ByteQueue();
  private mark?: number;

  next(bytes: ByteQueue): ByteQueue | undefined {
    while (this.mark !== undefined || bytes.length >= 4) {
      const mark = (this.mark ??= readWord(bytes));
      const length = mark % LAST_FRAGMENT;
      if (this.record.length + length > MAX_UNREAD_BYTES) {
        throw new Error('The other end does not speak VXI-11, or its message is longer than the limit.');
      }
      if (bytes.length < length) break;
      const { record } = this;
      for (const chunk of bytes.take(length)) record.push(chunk);
      this.mark = undefined;
      if (mark >= LAST_FRAGMENT) {
        this.record = new ByteQueue();
        return record;
      }
    }
    return undefined;
  }
}
