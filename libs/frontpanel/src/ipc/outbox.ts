/** Sends the messages of one turn of the event loop as one batch, in order. */
export class Outbox<Message> {
  private unsent: Message[] = [];

  constructor(private readonly send: (batch: Message[]) => void) {}

  post(message: Message): void {
    if (this.unsent.push(message) === 1) setImmediate(this.flush);
  }

  /** Takes back what has not been sent. */
  recall(): Message[] {
    const recalled = this.unsent;
    this.unsent = [];
    return recalled;
  }

  readonly flush = (): void => {
    if (this.unsent.length > 0) this.send(this.recall());
  };
}
