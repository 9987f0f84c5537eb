import { cancelledBeforeStart, type Cancellation } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { ToolDescriptor } from '#contracts/tools';

const MAX_OVERLAPPING_READS = 32;

interface Turn {
  tool: ToolDescriptor;
  work: () => Promise<JsonText>;
  resolve: (result: JsonText) => void;
  reject: (error: unknown) => void;
  timer?: NodeJS.Timeout;
}

/** First come, first served. A write runs alone; neighbouring reads overlap. */
export class DeviceQueue {
  private readonly waiting = new Set<Turn>();
  private readonly running: Turn[] = [];

  constructor(
    private readonly deviceName: string,
    private readonly abandonDevice: () => void,
  ) {}

  /** A cancel drops the work only while it waits: a device operation is never cut off half way. */
  run(tool: ToolDescriptor, cancellation: Cancellation, work: () => Promise<JsonText>): Promise<JsonText> {
    return new Promise((resolve, reject) => {
      if (cancellation.requested) throw cancelledBeforeStart();
      const turn: Turn = { tool, work, resolve, reject };
      if (this.waiting.size === 0 && this.canStart(turn)) return this.start(turn);
      if (this.waiting.size >= LIMITS.queuedCallsPerDevice) {
        throw this.busy(`${LIMITS.queuedCallsPerDevice} calls are already waiting`);
      }
      this.waiting.add(turn);
      cancellation.onRequest = () => this.drop(turn, cancelledBeforeStart());
      turn.timer = setTimeout(
        () => this.drop(turn, this.busy(`other calls kept it for ${LIMITS.queueWaitMs / 1000} s`)),
        LIMITS.queueWaitMs,
      );
    });
  }

  private canStart({ tool }: Turn): boolean {
    const oldest = this.running[0];
    if (!oldest) return true;
    return (
      tool.risk === 'read-only' &&
      oldest.tool.risk === 'read-only' &&
      this.running.length < MAX_OVERLAPPING_READS
    );
  }

  private start(turn: Turn): void {
    clearTimeout(turn.timer);
    turn.timer = undefined;
    this.running.push(turn);
    this.timeOldest();
    turn.work().then(
      (result) => {
        turn.resolve(result);
        this.finish(turn);
      },
      (error: unknown) => {
        turn.reject(error);
        this.finish(turn);
      },
    );
  }

  private finish(turn: Turn): void {
    clearTimeout(turn.timer);
    this.running.splice(this.running.indexOf(turn), 1);
    this.timeOldest();
    this.advance();
  }

  private drop(turn: Turn, reason: BenchgateError): void {
    if (!this.waiting.delete(turn)) return;
    clearTimeout(turn.timer);
    turn.reject(reason);
    // Later, so that a run of cancels cannot start a call that is about to be cancelled too.
    queueMicrotask(() => this.advance());
  }

  private advance(): void {
    for (const turn of this.waiting) {
      if (!this.canStart(turn)) return;
      this.waiting.delete(turn);
      this.start(turn);
    }
  }

  /** Overlapping reads may take turns inside the device, so only the oldest one's deadline runs. */
  private timeOldest(): void {
    const oldest = this.running[0];
    if (!oldest) return;
    const { name, timeoutMs } = oldest.tool;
    oldest.timer ??= setTimeout(() => {
      oldest.reject(
        new BenchgateError(
          'timeout',
          `${name} did not finish in ${timeoutMs} ms and was stopped, as far as its device allows. It may have partly run: read the device's state before you call it again.`,
        ),
      );
      this.abandonDevice();
    }, timeoutMs);
  }

  private busy(reason: string): BenchgateError {
    return new BenchgateError(
      'device_busy',
      `${this.deviceName} is busy (${reason}). Nothing was run; try again later.`,
    );
  }
}
