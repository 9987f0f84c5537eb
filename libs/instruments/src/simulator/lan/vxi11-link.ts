import { within } from '#contracts/within';
import { DEVICE_ERROR, FLAG, REASON } from '../../transport/lan/vxi11/protocol.js';
import { readData, readWord, type XdrValue } from '../../transport/lan/vxi11/xdr.js';
import { ByteQueue, lengthOf } from '../../transport/stream/byte-queue.js';
import type { InputQueue } from './input-queue.js';

/** Clients say "wait for ever" with a number that overflows a timer. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The instrument's end of one link. Each method takes a call's arguments after the link's id. */
export class Vxi11Link {
  private output = new ByteQueue();
  private wake?: () => void;

  constructor(private readonly input: InputQueue) {}

  write(args: ByteQueue): XdrValue[] {
    args.read(8); // The timeouts: a write never waits here.
    const flags = readWord(args);
    const data = readData(args);
    this.output.take();
    this.input.add(data);
    if (flags & FLAG.end) {
      this.input.end((reply) => {
        this.output = reply;
        this.wake?.();
      });
    }
    return [DEVICE_ERROR.none, lengthOf(data)];
  }

  async read(args: ByteQueue): Promise<XdrValue[]> {
    const count = readWord(args);
    const timeoutMs = Math.min(readWord(args), MAX_TIMER_MS);
    readWord(args); // The lock timeout.
    const stop = readWord(args) & FLAG.stopAtCharacter ? readWord(args) & 0xff : undefined;
    if (this.output.length === 0) {
      await within(timeoutMs, new Promise<void>((resolve) => (this.wake = resolve)), () => undefined);
    }
    return this.output.length === 0 ? [DEVICE_ERROR.timeout, 0, []] : this.takeOutput(count, stop);
  }

  clear(): XdrValue[] {
    this.output.take();
    this.input.clear();
    return [DEVICE_ERROR.none];
  }

  /** Ends the wait of a read whose client has gone. */
  abandon(): void {
    this.wake?.();
  }

  private takeOutput(count: number, stop: number | undefined): XdrValue[] {
    const data: Buffer[] = [];
    let reason = 0;
    for (let chunk = this.output.first; chunk && reason === 0; chunk = this.output.first) {
      const wanted = chunk.subarray(0, count - lengthOf(data));
      const stopAt = stop === undefined ? -1 : wanted.indexOf(stop);
      data.push(...this.output.take(stopAt < 0 ? wanted.length : stopAt + 1));
      if (stopAt >= 0) reason |= REASON.character;
      if (lengthOf(data) === count) reason |= REASON.count;
    }
    return [DEVICE_ERROR.none, this.output.length === 0 ? reason | REASON.end : reason, data];
  }
}
