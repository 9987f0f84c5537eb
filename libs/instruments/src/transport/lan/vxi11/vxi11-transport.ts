import { messageOf } from '#contracts/errors';
import { EndSignalFramer } from '../../framing/end-signal-framer.js';
import { lengthOf, type ByteQueue } from '../../stream/byte-queue.js';
import { TransportError, type Transport, type TransportOptions } from '../../transport.js';
import { dial } from '../dial.js';
import type { Vxi11Address } from '../lan-address.js';
import { findCorePort } from './find-core-port.js';
import { CORE, DEVICE_ERROR, FLAG, PORTMAPPER, PROCEDURE, REASON } from './protocol.js';
import { RpcClient } from './rpc-client.js';
import { readData, readWord, type XdrValue } from './xdr.js';

/** The instrument times an operation itself. Its report of a timeout gets this long to arrive. */
const REPORT_MS = 500;
const READ_BYTES = 1024 * 1024;
const NO_LOCK_WAIT = 0;

interface Link {
  id: number;
  maxWriteBytes: number;
}

export async function openVxi11(
  address: Vxi11Address,
  { terminator, timeoutMs }: TransportOptions,
): Promise<Transport> {
  const port = address.port ?? (await findCorePort(address.host, PORTMAPPER.port, timeoutMs));
  const { channel, opened } = dial(address.host, port, timeoutMs);
  await opened;
  const rpc = new RpcClient(channel, CORE);
  try {
    const [clientId, takesLock] = [process.pid, 0];
    const args = [clientId, takesLock, NO_LOCK_WAIT, [Buffer.from(address.device, 'latin1')]];
    return new Vxi11Transport(
      rpc,
      await rpc.call(PROCEDURE.createLink, args, timeoutMs, readLink),
      terminator,
    );
  } catch (error) {
    const reason = `No VXI-11 link to ${address.device} was made. ${messageOf(error)}`;
    channel.close();
    throw new TransportError('lost', reason);
  }
}

class Vxi11Transport implements Transport {
  readonly closed: Promise<string>;
  private readonly framer: EndSignalFramer;

  constructor(
    private readonly rpc: RpcClient,
    private readonly link: Link,
    private readonly terminator: string,
  ) {
    this.closed = rpc.channel.closed;
    this.framer = new EndSignalFramer(terminator);
  }

  /** An unread reply is still in the instrument, which drops it for a new message. */
  async write(message: string, timeoutMs: number): Promise<void> {
    this.framer.discard();
    let rest = Buffer.from(message + this.terminator, 'latin1');
    do {
      const piece = rest.subarray(0, this.link.maxWriteBytes);
      const args = [Math.ceil(timeoutMs), NO_LOCK_WAIT, piece.length === rest.length ? FLAG.end : 0, [piece]];
      const taken = await this.call(PROCEDURE.write, args, timeoutMs, (result) =>
        readTimedOut(result) ? undefined : Math.min(readWord(result), piece.length),
      );
      if (taken === undefined || (taken === 0 && piece.length > 0)) throw timeout('took no data', timeoutMs);
      rest = rest.subarray(taken);
    } while (rest.length > 0);
  }

  async read(timeoutMs: number): Promise<Buffer> {
    let deadline = performance.now() + timeoutMs;
    for (;;) {
      const leftMs = Math.max(1, Math.ceil(deadline - performance.now()));
      const [flags, stopCharacter] = [0, 0];
      const args = [READ_BYTES, leftMs, NO_LOCK_WAIT, flags, stopCharacter];
      const piece = await this.call(PROCEDURE.read, args, leftMs, (result) => this.addPiece(result));
      if (piece.isLast) return this.framer.finish();
      if (!piece.isEmpty) deadline = performance.now() + timeoutMs;
      else if (piece.timedOut || performance.now() >= deadline) throw timeout('sent nothing', timeoutMs);
    }
  }

  async clear(timeoutMs: number): Promise<void> {
    this.framer.discard();
    const flags = 0;
    if (
      await this.call(PROCEDURE.clear, [flags, NO_LOCK_WAIT, Math.ceil(timeoutMs)], timeoutMs, readTimedOut)
    ) {
      throw timeout('did not finish a device clear', timeoutMs);
    }
  }

  close(): void {
    // Some instruments have few links, and free one only when told. The call leaves at once; nobody awaits it.
    this.call(PROCEDURE.destroyLink, [], 0, readTimedOut).catch(() => undefined);
    this.rpc.channel.close();
  }

  private addPiece(result: ByteQueue) {
    const timedOut = readTimedOut(result);
    const hasEnd = (readWord(result) & REASON.end) !== 0 && !timedOut;
    const data = readData(result);
    this.framer.add(data);
    return { timedOut, isEmpty: lengthOf(data) === 0, isLast: hasEnd && !this.framer.isInBlock };
  }

  private call<T>(procedure: number, args: XdrValue[], timeoutMs: number, decode: (result: ByteQueue) => T) {
    return this.rpc.call(procedure, [this.link.id, ...args], timeoutMs + REPORT_MS, decode);
  }
}

function readLink(result: ByteQueue): Link {
  if (readTimedOut(result)) throw new Error('The instrument timed out.');
  const id = readWord(result);
  readWord(result); // The abort channel's port.
  // VXI-11 promises at least 1024, and an instrument that says 0 can only mean that it names no limit.
  return { id, maxWriteBytes: readWord(result) || 1024 };
}

/** Reads the error that starts each result, and throws any but a timeout. */
function readTimedOut(result: ByteQueue): boolean {
  const code = readWord(result);
  if (code === DEVICE_ERROR.none || code === DEVICE_ERROR.timeout) return code === DEVICE_ERROR.timeout;
  const [name = 'unknown'] = Object.entries(DEVICE_ERROR).find(([, known]) => known === code) ?? [];
  throw new Error(`The instrument reported VXI-11 error ${code} (${name}).`);
}

function timeout(what: string, timeoutMs: number): TransportError {
  return new TransportError('timeout', `The instrument ${what} for ${timeoutMs} ms.`);
}
