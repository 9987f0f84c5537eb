import type { Cancellation } from '#contracts/cancellation';
import type { RunningCall } from '#contracts/link';

interface OpenCall {
  /** The first two come from the gateway. A step is a job's own call. */
  sort: 'call' | 'job' | 'step';
  /** Empty for a job. */
  device: string;
  scope?: string[];
  cancellation: Cancellation;
  finished: Promise<unknown>;
}

/** All that callers have under way on this bench. */
export class OpenCalls extends Map<string, OpenCall> {
  get fromGateway(): RunningCall[] {
    return [...this].filter(([, { sort }]) => sort !== 'step').map(([id, { scope = [] }]) => ({ id, scope }));
  }

  /** Gives a way to ask which devices are still running one of these calls. */
  interruptAll(): () => Set<string> {
    const calls = [...this];
    for (const [, { cancellation }] of calls) cancellation.interrupt();
    return () =>
      new Set(calls.filter(([id, { device }]) => device && this.has(id)).map(([, { device }]) => device));
  }

  /** Drops what has not started, on one device or all, and resolves when the rest has finished. All includes jobs. */
  async drain(device?: string): Promise<void> {
    const calls = [...this.values()].filter((call) => (device ?? call.device) === call.device);
    for (const { cancellation } of calls) cancellation.request();
    await Promise.all(calls.map(({ finished }) => finished));
  }

  /** Jobs go on. */
  dropQueuedCalls(): void {
    for (const { sort, cancellation } of this.values()) if (sort === 'call') cancellation.request();
  }
}
