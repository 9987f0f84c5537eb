import { EndSignalFramer } from '../../transport/framing/end-signal-framer.js';
import { ByteQueue } from '../../transport/stream/byte-queue.js';
import type { Responder } from '../responder.js';

const MAX_WAITING_MESSAGES = 10_000;

/** The messages of one VXI-11 link or HiSLIP session. They run in order, while the link still takes a clear. */
export class InputQueue {
  private readonly framer: EndSignalFramer;
  private run = newRun();

  constructor(
    private readonly responder: Responder,
    private readonly terminator: string,
    private readonly cut: () => void,
  ) {
    this.framer = new EndSignalFramer(terminator);
  }

  add(chunks: Buffer[]): void {
    this.framer.add(chunks);
  }

  /** Ends the message. As in IEEE 488.2, its reply is dropped if another message or a clear comes first. */
  end(deliver: (reply: ByteQueue) => void): void {
    const message = this.framer.finish().toString('latin1');
    const { run } = this;
    if (++run.waiting > MAX_WAITING_MESSAGES) throw new Error('Too many messages are waiting.');
    run.last = run.last
      .then(async () => {
        if (run !== this.run) return;
        const reply = await this.responder.respond(message);
        if (--run.waiting > 0 || run !== this.run || !reply) return;
        deliver(new ByteQueue([reply, Buffer.from(this.terminator, 'latin1')]));
      })
      .catch(() => {
        if (run !== this.run) return;
        this.run = newRun();
        this.cut();
      });
  }

  /** Later messages do not wait for one that hangs. */
  clear(): void {
    this.framer.discard();
    this.run = newRun();
    this.responder.clear();
  }
}

/** The messages between two clears. */
function newRun() {
  return { last: Promise.resolve(), waiting: 0 };
}
