import { BenchgateError, toErrorCode } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { callTool, getJob, type CallToolResponse } from '../api/generated';
import { tell } from '../api/use-action';
import { askToConfirm } from '../confirmations/ask-dialog';

/** A browser has six connections to a host, and Stop must find one (P9). So calls are few, and soon become jobs. */
const CALLS_AT_ONCE = 3;
const JOB_POLL_MS = 250;

let open = 0;

/** A dangerous call is put to the viewer, and made once they accept. */
export async function startCall(tool: string, args: JsonObject, isUrgent = false): Promise<CallToolResponse> {
  try {
    return await send(tool, args, isUrgent);
  } catch (error) {
    const isAsked = error instanceof BenchgateError && error.code === 'confirmation_required';
    const id = isAsked ? /\/confirmations\/([\w-]+)/.exec(error.message)?.[1] : undefined;
    if (id === undefined) throw error;
    if (await askToConfirm(id)) return send(tool, args, isUrgent);
    throw new BenchgateError('cancelled', 'It was not confirmed, so nothing was run.');
  }
}

/** Even if the call becomes a job. An urgent one, which switches off, has a connection kept for it. */
export async function resultOfCall(tool: string, args: JsonObject, isUrgent = false): Promise<unknown> {
  const { result, jobId } = await startCall(tool, args, isUrgent);
  if (jobId === undefined) return result;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, JOB_POLL_MS));
    const job = await getJob({ job_id: jobId }).catch((error: unknown) => {
      if (error instanceof BenchgateError && error.code.endsWith('unavailable')) return undefined;
      throw new BenchgateError(
        'outcome_unknown',
        `Job ${jobId} may still be running, so do not repeat the call.`,
      );
    });
    if (job?.error) throw new BenchgateError(toErrorCode(job.error.code), job.error.message);
    if (job?.state === 'done') return job.result;
  }
}

/** It refuses rather than queues: a click must not act long after it was made. */
async function send(tool: string, body: JsonObject, isUrgent: boolean): Promise<CallToolResponse> {
  if (open >= CALLS_AT_ONCE + Number(isUrgent))
    throw new BenchgateError('device_busy', `${open} calls from this tab are still open. Nothing was run.`);
  open++;
  const headers = {
    prefer: 'respond-async',
    'idempotency-key': crypto.getRandomValues(new Uint32Array(4)).join('-'),
  };
  const answer = await callTool({ tool, body }, { headers }).finally(() => open--);
  if (answer.notice?.includes('took an automatic hold'))
    tell(`You now hold ${answer.bench ?? 'the bench'}. When the hold ends, its safe state runs.`);
  return answer;
}
