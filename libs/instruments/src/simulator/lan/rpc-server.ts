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
} from '../../transport/lan/vxi11/rpc-record.js';
import { readWord, type XdrValue } from '../../transport/lan/vxi11/xdr.js';
import type { ByteQueue } from '../../transport/stream/byte-queue.js';
import type { Channel } from '../../transport/stream/channel.js';

export type Procedures = Partial<Record<number, (args: ByteQueue) => XdrValue[] | Promise<XdrValue[]>>>;

/** Every program has it, and it does nothing. */
const PING = 0;

/** Answers a connection's ONC RPC calls, one after the other. */
export async function answerCalls(
  channel: Channel,
  program: RpcProgram,
  procedures: Procedures,
): Promise<void> {
  const records = new RecordDecoder();
  for (;;) {
    const call = await channel.receive((bytes) => records.next(bytes), Infinity);
    const xid = readWord(call);
    if (readWord(call) !== DIRECTION.call || readWord(call) !== RPC_VERSION) return;
    const outcome = await dispatch(call, program, procedures);
    await channel.send(encodeRecord([xid, DIRECTION.reply, ACCEPTED, ...NO_AUTH, ...outcome]), Infinity);
  }
}

async function dispatch(call: ByteQueue, program: RpcProgram, procedures: Procedures): Promise<XdrValue[]> {
  if (readWord(call) !== program.number) return [ACCEPT_STATUS.noSuchProgram];
  // Told the lowest and highest version, a client that tried a newer portmapper falls back.
  if (readWord(call) !== program.version)
    return [ACCEPT_STATUS.noSuchVersion, program.version, program.version];
  const number = readWord(call);
  if (number === PING) return [ACCEPT_STATUS.success];
  const procedure = procedures[number];
  if (!procedure) return [ACCEPT_STATUS.noSuchProcedure];
  skipAuth(call);
  skipAuth(call);
  return [ACCEPT_STATUS.success, ...(await procedure(call))];
}
