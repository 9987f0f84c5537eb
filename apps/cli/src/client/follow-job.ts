import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOutput } from '#contracts/call-output';
import { BenchgateError, messageOf, toErrorCode } from '#contracts/errors';
import type { Progress } from '#contracts/tools';
import { api, isPassing } from './api.js';
import { tell } from './output.js';

const PATIENCE_MS = 120_000;

export interface Job extends JobOutput {
  state: string;
  progress?: Progress;
  result?: unknown;
  error?: { code: string; message: string };
}

/** Whatever goes wrong with the asking, the job has run or is running, and must not look safe to repeat. */
export async function followJob(
  id: string,
  { token, onProgress }: { token?: string; onProgress?: (progress: Progress) => void },
): Promise<Job> {
  let heardAt = Date.now();
  for (;;) {
    const job = await api<Job>('GET', `/jobs/${id}`, { wait_seconds: onProgress ? 1 : 40 }, { token }).catch(
      async (error: unknown) => {
        if (isPassing(error) && Date.now() - heardAt < PATIENCE_MS) return sleep(500, undefined);
        throw new BenchgateError(
          'outcome_unknown',
          `Job ${id} may still be running, so do not repeat the call: ask get_job later. Following it failed with: ${messageOf(error)}`,
        );
      },
    );
    if (!job) continue;
    if (job.state !== 'running') return job;
    if (job.progress) onProgress?.(job.progress);
    heardAt = Date.now();
  }
}

export function resultOf({ result, error }: Pick<Job, 'result' | 'error'>): unknown {
  if (error) throw new BenchgateError(toErrorCode(error.code), error.message);
  return result;
}

/** An interrupted command must not leave its job driving the bench. */
export function cancelOnSignal(id: string): void {
  const cancel = (): void => {
    api('DELETE', `/jobs/${id}`).catch((error: unknown) => {
      if (isPassing(error)) setTimeout(cancel, 500).unref();
      else tell(`Job ${id} could not be cancelled, and may still be running.`);
    });
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, cancel);
}
