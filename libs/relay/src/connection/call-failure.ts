import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import { BenchgateError, messageOf } from '#contracts/errors';
import { ANSWER_LOST, NotSent } from './channel.js';

const REASON_CHARACTERS = 1000;
const REQUEST_TIMEOUT = 408;
/** JSON-RPC's for a request that was not understood, and MCP's for its headers, capabilities and revision. */
const REFUSAL_CODES = [-32700, -32600, -32601, -32602, -32020, -32021, -32022];

/** The innermost cause, as a sentence: "fetch failed" tells nobody anything. */
export function reasonOf(error: unknown): string {
  const cause = rootCause(error);
  const status = cause instanceof SdkHttpError ? `HTTP ${cause.status}: ` : '';
  return `${status}${messageOf(cause).slice(0, REASON_CHARACTERS).trim().replace(/\.$/, '')}.`;
}

export function outcomeUnknown(why: string): BenchgateError {
  return new BenchgateError(
    'outcome_unknown',
    `${why} The call may have run, in part or to its end. Do not simply repeat it: read the device's state first.`,
  );
}

/** Says that nothing ran only where that is certain. */
export function callFailure(error: unknown, lostBecause = reasonOf(error)): BenchgateError {
  const wasRefused =
    error instanceof SdkHttpError &&
    error.status >= 400 &&
    error.status < 500 &&
    error.status !== REQUEST_TIMEOUT &&
    !isFromTool(error);
  if (wasRefused || rootCause(error) instanceof NotSent)
    return new BenchgateError(
      'device_unavailable',
      `Its MCP server did not take the call, so nothing was run. ${reasonOf(error)}`,
    );
  if (error instanceof ProtocolError && error.code !== ANSWER_LOST)
    return new BenchgateError('device_error', reasonOf(error));
  if (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult)
    return new BenchgateError(
      'device_error',
      `The tool ran, but its answer is malformed. ${reasonOf(error)}`,
    );
  if (error instanceof SdkError && error.code === SdkErrorCode.UnsupportedResultType)
    return new BenchgateError(
      'device_error',
      'The tool asked for more input or for a task, and neither is relayed.',
    );
  return outcomeUnknown(`No answer came from its MCP server. ${lostBecause}`);
}

/** Some servers send a tool's own failure with such a status. It then has the call's id, and no code of a refusal. */
function isFromTool({ data }: SdkHttpError): boolean {
  try {
    const { id = null, error } = JSON.parse(String(data.text)) as { id?: unknown; error: { code: number } };
    return id !== null && !REFUSAL_CODES.includes(error.code);
  } catch {
    return false;
  }
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}
