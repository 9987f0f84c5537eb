import { BenchgateError } from './errors.js';
import type { Progress } from './tools.js';

/** A light stand-in for `AbortSignal`, which costs several microseconds on every call. */
export class Cancellation {
  requested = false;
  interrupted = false;
  /** Both are set by whichever stage holds the call now. */
  onRequest?: () => void;
  onInterrupt?: () => void;

  /** Drops the call if it has not started. */
  request(): void {
    if (this.requested) return;
    this.requested = true;
    this.onRequest?.();
  }

  /** The same, and asks a running tool to stop at its next step. */
  interrupt(): void {
    if (this.interrupted) return;
    this.interrupted = true;
    this.request();
    this.onInterrupt?.();
  }
}

export interface CallControl {
  cancellation: Cancellation;
  onProgress?: (progress: Progress) => void;
}

export function cancelledBeforeStart(): BenchgateError {
  return new BenchgateError('cancelled', 'The call was dropped before it started. Nothing was run.');
}
