import { BenchgateError, toBenchgateError } from '#contracts/errors';
import type { StreamRun } from '#contracts/instruments';
import type { JsonObject } from '#contracts/json';
import type { JobSort, RunningJob } from './running-job.js';

const FAILURES_IN_A_ROW = 10;

/** Reads one tool at an interval. Each sample is a row of the job's records, and a progress message. */
export const STREAM: JobSort<StreamRun> = {
  noun: 'stream',
  endsByStop: true,
  async work(running, run) {
    const { job, signal, output } = running;
    const startedAt = performance.now();
    const total = Math.ceil(run.durationMs / run.intervalMs);
    let [count, failures] = [0, 0];
    let last: JsonObject | undefined;
    try {
      // A slow reading loses the samples that were due meanwhile, and shifts none.
      for (
        let due = 0;
        due < total;
        due = Math.max(due + 1, Math.ceil((performance.now() - startedAt) / run.intervalMs))
      ) {
        await running.sleep(startedAt + due * run.intervalMs - performance.now());
        last = { ...(await sample(running, run)), timestamp_ms: Math.round(running.parts.clock.now()) };
        running.record(JSON.stringify(last));
        output.last = { count: ++count, last };
        job.onProgress?.({ progress: count, total, message: JSON.stringify({ stream_id: job.id, ...last }) });
        failures = 'error' in last ? failures + 1 : 0;
        if (failures === FAILURES_IN_A_ROW)
          throw new BenchgateError(
            'device_error',
            `${failures} readings in a row failed. ${String(last.error)}`,
          );
      }
    } catch (error) {
      if (!signal.aborted || count === 0) throw error;
    }
    const reason = signal.aborted ? toBenchgateError(signal.reason).message : undefined;
    return JSON.stringify({
      stream_id: job.id,
      status: reason ? 'stopped' : 'completed',
      reason,
      count,
      last,
    });
  },
};

/** A reading that fails is a sample without a value, never a zero. */
async function sample(running: RunningJob, { device, serial, tool, args }: StreamRun): Promise<JsonObject> {
  try {
    return await running.call({ device, serial, tool }, args);
  } catch (thrown) {
    const { code, text } = toBenchgateError(thrown);
    if (running.signal.aborted || (code !== 'device_error' && code !== 'timeout')) throw thrown;
    return { value: null, error: text };
  }
}
