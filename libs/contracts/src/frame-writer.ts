const FRAME_CHARACTERS = 256 * 1024;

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

  /** The frame to add to. `characters` is the size of what will be added; it can wait for `lingerMs`. */
  next(characters = 0, lingerMs = 0): Frame {
    if (this.characters > FRAME_CHARACTERS) this.flush();
    if (lingerMs > 0) this.timer ??= setTimeout(() => this.flush(), lingerMs);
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
