import type { CallOutput } from '#contracts/call-output';
import { BenchgateError, toErrorCode } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import type { Outcome } from '#contracts/link';
import type { CallTarget } from '../catalog/catalog.js';

/** A refusal is a result too: it has an id in the history, and perhaps a bench. */
export type CallResult = { callId: string; target?: CallTarget; notice?: string; output?: CallOutput } & (
  | {
      value: JsonText;
      error?: never;
      /** The value only says so. */
      becameJob?: true;
    }
  | {
      error: BenchgateError;
      /** The bench may yet report. */
      unanswered?: true;
    }
);

export function resultOf({ callId, code, text, output: json }: Outcome, target: CallTarget): CallResult {
  const output = json ? (JSON.parse(json) as CallOutput) : undefined;
  if (code === 'ok') return { callId, target, output, value: text };
  const known = toErrorCode(code);
  // Of a fault in the edge, or a code from a newer one, all that is known is that the call was sent.
  return {
    callId,
    target,
    output,
    error: new BenchgateError(known === 'internal_error' ? 'outcome_unknown' : known, text),
  };
}
