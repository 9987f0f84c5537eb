const FRAME_CHARACTERS = 256 * 1024;
const LINGER_MS = 1;

/** Gathers what one turn of the event loop has to say into one frame. */
export class FrameWriter<Frame> {
  private frame?: Frame;
  private characters = 0;
  private immediate?: NodeJS.Immediate;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly emptyFrame: () => Frame,
    private readonly send: (frame: Frame) => void,
  ) {}

  /** The frame to add to. `characters` is the size of what will be added; with `linger`, that can wait a moment. */
  next(characters = 0, { linger } = { linger: false }): Frame {
    if (this.characters > FRAME_CHARACTERS) this.flush();
    if (linger) this.timer ??= setTimeout(() => this.flush(), LINGER_MS);
    else this.immediate ??= setImmediate(() => this.flush());
    this.characters += characters;
    return (this.frame ??= this.emptyFrame());
  }

  flush(): void {
    const { frame } = this;
    clearImmediate(this.immediate);
    clearTimeout(this.timer);
    this.frame = this.immediate = this.timer = undefined;
    this.characters = 0;
    if (frame) this.send(frame);
  }
}
