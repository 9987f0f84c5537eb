import { TerminatorFramer } from '../framing/terminator-framer.js';
import { TransportError } from '../transport.js';
import type { Channel } from './channel.js';

/** How long a block waits for its terminator, or for more values. Some instruments send neither. */
const AFTER_BLOCK_MS = 50;

/** A transport's `write` and `read` on any stream where only a terminator ends a message. */
export class TerminatedMessages {
  private readonly framer: TerminatorFramer;

  constructor(
    readonly channel: Channel,
    private readonly terminator: string,
  ) {
    this.framer = new TerminatorFramer(terminator);
  }

  async write(message: string, timeoutMs: number): Promise<void> {
    this.channel.orClose(() => this.framer.discard(this.channel.received));
    await this.channel.send([Buffer.from(message + this.terminator, 'latin1')], timeoutMs);
  }

  async read(timeoutMs: number): Promise<Buffer> {
    for (;;) {
      const reply = this.channel.orClose(() => this.framer.next(this.channel.received));
      if (reply) return reply;
      if (!this.framer.endsWithBlock) await this.channel.more(timeoutMs);
      else if (await this.staysSilent()) {
        const block = this.framer.endAtBlock();
        if (block) return block;
      }
    }
  }

  private async staysSilent(): Promise<boolean> {
    try {
      await this.channel.more(AFTER_BLOCK_MS);
      return false;
    } catch (error) {
      if (error instanceof TransportError && error.reason === 'timeout') return true;
      throw error;
    }
  }
}
