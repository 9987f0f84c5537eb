import type { ILiveState, WorkQueue } from 'benchgate/app';
import type { Capture, CaptureDriver, Channels } from './drivers/capture-driver.ts';
import type { Generator } from './generator.ts';

const REFRESH_MS = 35;

interface FrameStamp {
  frame: number;
  captured_at: string;
}

/** Takes frames, one at a time or continuously, and keeps the latest. */
export class Digitizer {
  private readonly driver: CaptureDriver;
  private readonly generator: Generator;
  private readonly queue: WorkQueue;
  private readonly liveState: ILiveState;
  private kept?: { stamp: FrameStamp; capture: Capture; generatorRevision: number };
  private failure?: string;
  private frameCount = 0;
  /** Set for as long as capture is continuous. */
  private timer?: NodeJS.Timeout;

  constructor(driver: CaptureDriver, generator: Generator, queue: WorkQueue, liveState: ILiveState) {
    this.driver = driver;
    this.generator = generator;
    this.queue = queue;
    this.liveState = liveState;
    liveState.publish({ continuous: false, capture: null, capture_error: null });
  }

  reset(): Promise<void> {
    return this.driver.reset();
  }

  async captureOnce(): Promise<FrameStamp> {
    try {
      const capture = await this.driver.capture();
      const stamp = { frame: ++this.frameCount, captured_at: new Date().toISOString() };
      this.kept = { stamp, capture, generatorRevision: this.generator.revision };
      this.liveState.publish({ capture: { ...stamp, ...capture }, capture_error: null });
      return stamp;
    } catch (error) {
      // The frame before must not pass for this one.
      this.kept = undefined;
      this.failure = error instanceof Error ? error.message : String(error);
      this.liveState.publish({ capture: null, capture_error: this.failure });
      this.stopRepeating();
      throw error;
    }
  }

  /** Takes the first frame at once, so that a failure reaches the caller. */
  async setContinuous(enabled: boolean): Promise<{ enabled: boolean }> {
    this.stopRepeating();
    if (enabled) await this.captureAndRepeat();
    this.liveState.publish({ continuous: enabled });
    return { enabled };
  }

  latest(view: keyof Capture): FrameStamp & Channels & { stale: boolean } {
    if (!this.kept) {
      const why = this.failure
        ? `The last capture failed: ${this.failure}`
        : 'Nothing has been captured yet.';
      throw new Error(`${why} Call digitizer_capture_once.`);
    }
    const { stamp, capture, generatorRevision } = this.kept;
    return { ...stamp, stale: generatorRevision !== this.generator.revision, ...capture[view] };
  }

  private async captureAndRepeat(): Promise<void> {
    const due = performance.now() + REFRESH_MS;
    await this.captureOnce();
    // A stop may get into the queue ahead of a timer that has already fired.
    const repeat = () => (this.timer === timer ? this.captureAndRepeat() : undefined);
    const timer = setTimeout(
      () => void this.queue.post(repeat).catch(console.error),
      Math.max(0, due - performance.now()),
    );
    this.timer = timer;
  }

  private stopRepeating(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.liveState.publish({ continuous: false });
  }
}
