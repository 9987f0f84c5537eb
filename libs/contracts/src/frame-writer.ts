const FRAME_CHARACTERS = 256 * 1024;

/** Gathers what one turn of the event loop has to say into one frame. */
export class FrameWriter<Frame> {
  private frame?: Frame;
  private characters = 0;

  constructor(
    private readonly emptyFrame: () => Frame,
    private readonly send: (frame: Frame) => void,
  ) {}

  /** The frame to add to. `characters` is the size of what will be added. */
  next(characters = 0): Frame {
    if (this.characters > FRAME_CHARACTERS) this.flush();
    if (!this.frame) {
      this.frame = this.emptyFrame();
      setImmediate(() => this.flush());
    }
    this.characters += characters;
    return this.frame;
  }

  flush(): void {
    const { frame } = this;
    this.frame = undefined;
    this.characters = 0;
    if (frame) this.send(frame);
  }
}
