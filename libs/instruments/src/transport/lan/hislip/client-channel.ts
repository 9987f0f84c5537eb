import type { ByteQueue } from '../../stream/byte-queue.js';
import type { Channel } from '../../stream/channel.js';
import { encodeFrame, FrameDecoder, TYPE, type Frame } from './frame.js';

/** One of a client's two connections. An error that the instrument reports on it closes it. */
export class ClientChannel {
  private readonly frames = new FrameDecoder();

  constructor(readonly channel: Channel) {}

  /** Hands over frames until `pick` returns something. */
  receive<T>(pick: (frame: Frame) => T | undefined, timeoutMs: number): Promise<T> {
    return this.channel.receive((bytes) => this.find(bytes, pick), timeoutMs);
  }

  /** Drops everything before the response, whose type is given. */
  async request(
    frame: Partial<Frame> & { type: number },
    responseType: number,
    timeoutMs: number,
  ): Promise<Frame> {
    await this.channel.send(encodeFrame(frame.type, frame), timeoutMs);
    return this.receive((response) => (response.type === responseType ? response : undefined), timeoutMs);
  }

  discard(): void {
    this.channel.orClose(() => this.find(this.channel.received, () => undefined));
  }

  private find<T>(bytes: ByteQueue, pick: (frame: Frame) => T | undefined): T | undefined {
    for (let frame = this.frames.next(bytes); frame; frame = this.frames.next(bytes)) {
      if (frame.type === TYPE.error || frame.type === TYPE.fatalError) {
        const text = Buffer.concat(frame.payload).toString('latin1', 0, 200);
        throw new Error(`The instrument reported HiSLIP error ${frame.control} (${text}).`);
      }
      const picked = pick(frame);
      if (picked !== undefined) return picked;
    }
    return undefined;
  }
}
