import type { Cancellation } from '#contracts/cancellation';
import type { RunningCall } from '#contracts/link';

interface OpenCall {
  /** The first two come from the gateway. A step is a job's own call, and only a Stop ends one of an unattended cleanup. */
  sort: 'call' | 'job' | 'step' | 'cleanup';
  /** Empty for a job. */
  device: string;
  scope?: string[];
  cancellation: Cancellation;
  finished: Promise<unknown>;
}

/** All that callers have under way on this bench. */
export class OpenCalls extends Map<string, OpenCall> {
  get fromGateway(): RunningCall[] {
    return [...this]
      .filter(([, { sort }]) => sort === 'call' || sort === 'job')
      .map(([id, { scope = [] }]) => ({ id, scope }));
  }

  /** Keeps one of the edge's own calls here until it has ended. */
  track(id: string, call: Omit<OpenCall, 'finished'>, result: Promise<unknown>): void {
    this.set(id, { ...call, finished: result.catch(() => undefined).then(() => this.delete(id)) });
  }

  /** Gives a way to ask which devices are still running one of these calls. */
  interruptAll({ isStop }: { isStop: boolean }): () => Set<string> {
    const calls = [...this].filter(([, { sort }]) => isStop || sort !== 'cleanup');
    for (const [, { cancellation }] of calls) cancellation.interrupt();
    return () =>
      new Set(calls.filter(([id, { device }]) => device && this.has(id)).map(([, { device }]) => device));
  }

  /** Drops what has not started, on one device or all, and resolves when the rest has finished. All includes jobs. */
  async drain(device?: string): Promise<void> {
    const calls = [...this.values()].filter((call) => (device ?? call.device) === call.device);
    for (const { sort, cancellation } of calls) if (sort !== 'cleanup') cancellation.request();
    await Promise.all(calls.map(({ finished }) => finished));
  }

  /** Jobs go on. */
  dropQueuedCalls(): void {
    for (const { sort, cancellation } of this.values()) if (sort === 'call') cancellation.request();
  }
}
