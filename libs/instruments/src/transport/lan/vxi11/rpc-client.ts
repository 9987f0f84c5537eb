import type { ByteQueue } from '../../stream/byte-queue.js';
import type { Channel } from '../../stream/channel.js';
import {
  ACCEPT_STATUS,
  ACCEPTED,
  DIRECTION,
  encodeRecord,
  NO_AUTH,
  RecordDecoder,
  RPC_VERSION,
  skipAuth,
  type RpcProgram,
} from './rpc-record.js';
import { readWord, type XdrValue } from './xdr.js';

/** Calls one ONC RPC program. A call is sent once, whatever becomes of it. */
export class RpcClient {
  private readonly records = new RecordDecoder();
  private lastXid = 0;

  constructor(
    readonly channel: Channel,
    private readonly program: RpcProgram,
  ) {}

  async call<T>(
    procedure: number,
    args: XdrValue[],
    timeoutMs: number,
    decode: (result: ByteQueue) => T,
  ): Promise<T> {
    const xid = (this.lastXid = (this.lastXid + 1) >>> 0);
    const { number, version } = this.program;
    const header = [xid, DIRECTION.call, RPC_VERSION, number, version, procedure, ...NO_AUTH, ...NO_AUTH];
    await this.channel.send(encodeRecord([...header, ...args]), timeoutMs);
    const result = await this.channel.receive((bytes) => this.resultOf(xid, bytes), timeoutMs);
    return this.channel.orClose(() => decode(result));
  }

  private resultOf(xid: number, bytes: ByteQueue): ByteQueue | undefined {
    for (let record = this.records.next(bytes); record; record = this.records.next(bytes)) {
      // The late reply to a call that timed out.
      if (readWord(record) !== xid) continue;
      if (readWord(record) !== DIRECTION.reply || readWord(record) !== ACCEPTED) {
        throw new Error('The instrument denied an RPC call.');
      }
      skipAuth(record);
      const status = readWord(record);
      if (status === ACCEPT_STATUS.success) return record;
      throw new Error(`The port does not offer the VXI-11 call that was made (RPC status ${status}).`);
    }
    return undefined;
  }
}
