import type { ByteQueue } from '../stream/byte-queue.js';
import { PartialMessage } from './partial-message.js';

const LINE_ENDINGS = ['\r\n', '\n'];

/** Finds messages on a bus with no end signal, such as a raw socket or a serial line. */
export class TerminatorFramer {
  private readonly endings: string[];
  private readonly stop: number;
  private message = new PartialMessage();
  private isUnwanted = false;
  private followsOpenBlock = false;

  constructor(terminator: string) {
    // Many instruments that take one line ending answer with the other.
    const isLine = terminator === '' || LINE_ENDINGS.includes(terminator);
    this.endings = isLine ? LINE_ENDINGS : [terminator];
    this.stop = isLine ? 0x0a : terminator.charCodeAt(terminator.length - 1);
  }

  /** Whether the bytes so far stop exactly where a block does. */
  get endsWithBlock(): boolean {
    return this.message.endsWithBlock;
  }

  /** Consumes bytes through the end of the next message, and returns that without its terminator. */
  next(bytes: ByteQueue): Buffer | undefined {
    for (let chunk = bytes.first; chunk; chunk = bytes.first) {
      bytes.take(this.message.add(chunk, this.stop));
      if (this.message.isIndefinite) {
        throw new Error(
          'The reply is an indefinite-length block (#0), whose end cannot be seen on this bus. ' +
            'Set the instrument to definite-length blocks, or reach it by VXI-11 or HiSLIP.',
        );
      }
      const ending = this.endings.find((candidate) => this.message.endsWith(candidate));
      const whole = ending === undefined ? undefined : this.finish(ending);
      if (whole) return whole;
    }
    return undefined;
  }

  /** Ends the message at its block. Should the rest of it still come, that is dropped. */
  endAtBlock(): Buffer | undefined {
    const whole = this.finish('');
    this.followsOpenBlock = true;
    return whole;
  }

  /** Drops all these bytes, and the rest of a message that they only begin. */
  discard(bytes: ByteQueue): void {
    while (bytes.length > 0) this.next(bytes);
    if (this.endsWithBlock) this.endAtBlock();
    else if (this.message.isBlank) this.message = new PartialMessage();
    else this.isUnwanted = true;
  }

  private finish(ending: string): Buffer | undefined {
    const whole = this.message.bytesWithout(ending);
    const isLateRest = this.followsOpenBlock && /^[;,]?$/.test(whole.toString('latin1', 0, 1));
    const isDropped = this.isUnwanted || isLateRest;
    this.message = new PartialMessage();
    this.isUnwanted = this.followsOpenBlock = false;
    return isDropped ? undefined : whole;
  }
}
