import { BenchgateError } from './errors.js';

/** A one-listener stand-in for `AbortSignal`, which costs several microseconds on every call. */
export class Cancellation {
  requested = false;
  /** Set by whichever stage holds the call now. */
  onRequest?: () => void;

  request(): void {
    if (this.requested) return;
    this.requested = true;
    this.onRequest?.();
  }
}

export function cancelledBeforeStart(): BenchgateError {
  return new BenchgateError('cancelled', 'The call was dropped before it started. Nothing was run.');
}
