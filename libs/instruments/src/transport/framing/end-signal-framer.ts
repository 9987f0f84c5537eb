import { PartialMessage } from './partial-message.js';

/** Gathers messages on a bus that signals their END, so that their text may hold line breaks. */
export class EndSignalFramer {
  private message = new PartialMessage();

  constructor(private readonly terminator: string) {}

  /** Some instruments signal END with every packet of a block, so a reader goes on while this holds. */
  get isInBlock(): boolean {
    return this.message.isInBlock;
  }

  add(chunks: Buffer[]): void {
    for (const chunk of chunks) this.message.add(chunk);
  }

  /** Returns the message without its terminator, and starts the next. */
  finish(): Buffer {
    const { message } = this;
    this.discard();
    // A CR before the LF that ends an indefinite block is data.
    const endings = message.isIndefinite ? ['\n'] : ['\r\n', '\n', this.terminator];
    const [longest] = endings
      .filter((ending) => message.endsWith(ending))
      .sort((a, b) => b.length - a.length);
    return message.bytesWithout(longest);
  }

  discard(): void {
    this.message = new PartialMessage();
  }
}
