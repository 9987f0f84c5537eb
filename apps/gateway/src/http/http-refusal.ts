import { BenchgateError, type ErrorCode } from '#contracts/errors';

const STATUS: Partial<Record<ErrorCode, number>> = {
  invalid_arguments: 400,
  unauthenticated: 401,
  forbidden: 403,
  confirmation_required: 403,
  not_approved: 403,
  not_found: 404,
  unknown_tool: 404,
  limit_exceeded: 429,
  internal_error: 500,
  audit_unavailable: 503,
  unavailable: 503,
};

/** A fault in the HTTP request itself, with the status that the protocol wants for it. */
export class HttpRefusal extends BenchgateError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

/** A bench's failures are 409, never 5xx: clients and proxies repeat those, and a call must not run twice. */
export function statusOf(error: BenchgateError): number {
  return error instanceof HttpRefusal ? error.status : (STATUS[error.code] ?? 409);
}
