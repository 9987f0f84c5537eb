import type { Writable } from 'node:stream';
import { messageOf, type ErrorCode } from '#contracts/errors';
import { FrameWriter } from '#contracts/frame-writer';
import type { MeetRequest } from '#contracts/generated/benchgate/replica/v1/replica';
import type { Progress } from '#contracts/tools';

const SIGN_OF_LIFE_MS = 250;
/** A replica that has missed this many is not waited for. */
const QUIET_MS = 4 * SIGN_OF_LIFE_MS;

/** Without an id, no answer is wanted. */
export type PeerMessage = { id?: number } & (
  | { topic: string; body: unknown }
  | { answer: unknown }
  | { refusal: { code: ErrorCode; message: string } }
  | { progress: Progress }
  | { cancel: true }
);

/** Either end of a stream between two replicas. It ends when the other falls silent. */
export class PeerStream {
  isOpen = true;
  private heardAt = -Infinity;
  private readonly watchdog: NodeJS.Timeout;
  private readonly heartbeat = setInterval(() => this.writer.next(), SIGN_OF_LIFE_MS).unref();
  private readonly writer = new FrameWriter<MeetRequest>(
    () => ({ messages: [] }),
    (frame) => this.isOpen && this.stream.write(frame),
  );

  constructor(
    private readonly stream: Pick<Writable, 'write' | 'end' | 'writableNeedDrain'> & NodeJS.EventEmitter,
    silenceLimitMs: number,
    private readonly owner: {
      opened?(): void;
      received(message: PeerMessage): void;
      closed(reason: string): void;
    },
  ) {
    this.watchdog = setTimeout(
      () => this.close(`nothing heard for ${silenceLimitMs} ms`),
      silenceLimitMs,
    ).unref();
    stream.on('data', (frame: MeetRequest) => {
      try {
        this.receive(frame);
      } catch (error) {
        this.close(messageOf(error));
      }
    });
    stream.on('error', (error: Error) => this.close(error.message));
    for (const event of ['end', 'cancelled']) stream.on(event, () => this.close('it left'));
    this.writer.next();
  }

  get isQuiet(): boolean {
    return performance.now() - this.heardAt > QUIET_MS;
  }

  get isCongested(): boolean {
    return this.stream.writableNeedDrain;
  }

  send(message: PeerMessage): void {
    const json = JSON.stringify(message);
    this.writer.next(json.length).messages.push(json);
  }

  close(reason: string): void {
    if (!this.isOpen) return;
    this.writer.flush();
    this.isOpen = false;
    clearTimeout(this.watchdog);
    clearInterval(this.heartbeat);
    this.stream.end();
    this.owner.closed(reason);
  }

  private receive({ messages }: MeetRequest): void {
    if (!this.isOpen) return;
    const isFirst = this.heardAt === -Infinity;
    this.heardAt = performance.now();
    this.watchdog.refresh();
    if (isFirst) this.owner.opened?.();
    for (const json of messages) this.owner.received(JSON.parse(json) as PeerMessage);
  }
}
