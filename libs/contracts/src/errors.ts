export const ERROR_CODES = [
  'ambiguous_target',
  'audit_unavailable',
  'bench_drained',
  'bench_offline',
  'bench_quarantined',
  'bench_reserved',
  'bench_stopped',
  'cancelled',
  'confirmation_required',
  'conflict',
  'device_busy',
  'device_changed',
  'device_error',
  'device_reset',
  'device_unavailable',
  'forbidden',
  'found_dangerous',
  'hold_ended',
  'hold_too_short',
  'internal_error',
  'interrupted',
  'invalid_arguments',
  'invalid_config',
  'invalid_grant',
  'invalid_json',
  'invalid_request',
  'limit_exceeded',
  'not_approved',
  'not_found',
  'not_run',
  'outcome_unknown',
  'script_error',
  'still_running',
  'timeout',
  'unauthenticated',
  'unavailable',
  'unknown_tool',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** Every expected failure. The code is stable; the message names the cause and the next step. */
export class BenchgateError extends Error {
  override readonly name = 'BenchgateError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** The form that callers see. */
  get text(): string {
    return `${this.code}: ${this.message}`;
  }
}

/** A newer peer may send a code that this version does not know. */
export function toErrorCode(code: string): ErrorCode {
  return ERROR_CODES.find((known) => known === code) ?? 'internal_error';
}

/** Anything unexpected becomes `internal_error`, which keeps the original as its cause and out of its message. */
export function toBenchgateError(error: unknown): BenchgateError {
  if (error instanceof BenchgateError) return error;
  return new BenchgateError(
    'internal_error',
    'Something went wrong inside benchgate; its log has the cause.',
    {
      cause: error,
    },
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
