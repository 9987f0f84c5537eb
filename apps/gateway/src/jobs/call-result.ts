import type { CallOutput } from '#contracts/call-output';
import { BenchgateError, toErrorCode } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import type { Outcome } from '#contracts/link';
import type { CallTarget } from '../catalog/catalog.js';

/** A refusal is a result too: it has an id in the history, and perhaps a bench. */
export type CallResult = {
  callId: string;
  target?: CallTarget;
  notice?: string;
  output?: Omit<CallOutput, 'valueIs'>;
} & (
  | {
      value: JsonText;
      valueIs?: CallOutput['valueIs'];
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
  if (code === 'ok' && !json) return { callId, target, value: text };
  const { valueIs, ...output } = JSON.parse(json || '{}') as CallOutput;
  if (code === 'ok') return { callId, target, output, valueIs, value: text };
  const known = toErrorCode(code);
  // Of a fault in the edge, or a code from a newer one, all that is known is that the call was sent.
  return {
    callId,
    target,
    output: json ? output : undefined,
    error: new BenchgateError(known === 'internal_error' ? 'outcome_unknown' : known, text),
  };
}
