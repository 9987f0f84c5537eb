import type { Duplex } from 'node:stream';
import { messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { TransportError } from '../transport.js';
import { ByteQueue } from './byte-queue.js';

/** The longest reply, with room for a protocol's headers. */
export const MAX_UNREAD_BYTES = LIMITS.instrumentReplyBytes + 1024 * 1024;

/** A byte stream on which every wait has a deadline and every failure is a `TransportError`. */
export class Channel {
  /** Filled even while nobody waits, since a paused stream would not report its end. */
  readonly received = new ByteQueue();
  private readonly ending = Promise.withResolvers<string>();
  readonly closed = this.ending.promise;
  private failure?: TransportError;
  private readonly waits = new Set<(error: TransportError) => void>();
  private onData?: () => void;

  constructor(private readonly stream: Duplex) {
    stream.on('data', (chunk: Buffer) => {
      this.received.push(chunk);
      if (this.received.length > MAX_UNREAD_BYTES) this.close('Too much data arrived that nobody asked for.');
      this.onData?.();
    });
    stream.on('error', (error) => this.end(`The connection failed: ${describe(error)}.`));
    for (const event of ['end', 'close']) {
      stream.on(event, () => this.end('The instrument closed the connection.'));
    }
  }

  get isOpen(): boolean {
    return !this.failure;
  }

  /** Waits for the event with which the stream says that it is open. */
  async opened(event: string, timeoutMs: number): Promise<void> {
    try {
      await this.wait(timeoutMs, 'The instrument accepted no connection', (done) => {
        this.stream.once(event, done);
      });
    } catch (error) {
      throw this.close(messageOf(error));
    }
  }

  /** Resolves once the system has taken the bytes. */
  send(parts: Buffer[], timeoutMs: number): Promise<void> {
    return this.wait(timeoutMs, 'The instrument took no data', (done) => {
      this.stream.cork();
      for (const part of parts.slice(0, -1)) this.stream.write(part);
      this.stream.write(parts.at(-1), (error) => {
        if (!error) done();
      });
      this.stream.uncork();
    });
  }

  /** Waits until `decode` finds something in what was received. `timeoutMs` bounds each silence. */
  async receive<T>(decode: (bytes: ByteQueue) => T | undefined, timeoutMs: number): Promise<T> {
    for (;;) {
      const value = this.orClose(() => decode(this.received));
      if (value !== undefined) return value;
      await this.more(timeoutMs);
    }
  }

  /** Waits for further bytes. */
  more(timeoutMs: number): Promise<void> {
    return this.wait(timeoutMs, 'The instrument sent nothing', (done) => (this.onData = done));
  }

  /** After bytes that cannot be decoded nobody knows where the next message starts, so a throw closes it. */
  orClose<T>(decode: () => T): T {
    try {
      return decode();
    } catch (error) {
      throw this.close(messageOf(error));
    }
  }

  /** Returns the error with which everything fails from now on. */
  close(reason = 'The connection was closed.'): TransportError {
    this.received.take();
    return this.end(reason);
  }

  /** What arrived before the end can still be read. */
  private end(reason: string): TransportError {
    this.failure ??= new TransportError('lost', reason);
    this.stream.destroy();
    this.ending.resolve(this.failure.message);
    for (const fail of this.waits) fail(this.failure);
    return this.failure;
  }

  private async wait(timeoutMs: number, late: string, start: (done: () => void) => void): Promise<void> {
    if (this.failure) throw this.failure;
    const { promise, resolve, reject } = Promise.withResolvers<undefined>();
    // After a stall of this process timers run before I/O, so what has arrived meanwhile gets one turn.
    const expire = () => setImmediate(reject, new TransportError('timeout', `${late} for ${timeoutMs} ms.`));
    const timer = timeoutMs === Infinity ? undefined : setTimeout(expire, timeoutMs);
    this.waits.add(reject);
    try {
      start(() => resolve(undefined));
      await promise;
    } finally {
      clearTimeout(timer);
      this.waits.delete(reject);
    }
  }
}

/** A name with several addresses fails with one error for each, and no message of its own. */
function describe(error: Error): string {
  return error instanceof AggregateError ? error.errors.map(messageOf).join(', ') : error.message;
}
