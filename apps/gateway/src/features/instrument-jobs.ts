import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Cancellation } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import { START_STREAM, START_SWEEP } from '#contracts/instruments';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { publicToolName } from '#rules/tool-names';
import { CallRouter } from '../calls/call-router.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { JobOperations, type ShownJob } from './job-operations.js';
import { flagSchema, idSchema, operation, type Feature } from './operation.js';

const STOP_WAIT_SECONDS = 30;
const SWEEP_STATUS = {
  running: 'running',
  done: 'completed',
  cancelled: 'aborted',
  failed: 'error',
} as const;

const number = z.number().nullish();
const sweepSchema = z.object({
  sweep_id: z.string(),
  status: z.enum(SWEEP_STATUS),
  instrument_id: z.string().optional(),
  current_value: number,
  target_value: number,
  sweep_rate: number,
  error: z.string().optional(),
  note: z.string().optional(),
  safe_state: z.array(z.string()).optional().describe('The tools that were called after it had stopped.'),
});
type ShownSweep = z.input<typeof sweepSchema>;

/** Sweeps and streams are jobs. These show and stop them in their own terms. */
@Injectable()
export class InstrumentJobs implements Feature {
  readonly operations = [
    operation({
      name: 'get_sweep_status',
      description: 'Show how far one of your sweeps has got. get_job can wait for its end.',
      permission: 'user',
      route: 'GET /sweeps/:sweep_id',
      tool: true,
      basic: true,
      input: z.strictObject({ sweep_id: idSchema }),
      output: sweepSchema,
      run: async (caller, { sweep_id }) => sweepOf(await this.find(caller, sweep_id, START_SWEEP)),
    }),
    operation({
      name: 'stop_sweep',
      description:
        'Stop one of your sweeps. Unless "hold" is set, the instrument\'s safe state follows, which switches its outputs off.',
      permission: 'writer',
      route: 'POST /sweeps/:sweep_id/stop',
      tool: true,
      basic: true,
      input: z.strictObject({ sweep_id: idSchema, hold: flagSchema.describe('Stay at the value reached.') }),
      output: sweepSchema,
      run: async (caller, { sweep_id, hold }) => {
        const { state } = await this.find(caller, sweep_id, START_SWEEP);
        const sweep = sweepOf(await this.jobs.cancel(caller, sweep_id, STOP_WAIT_SECONDS));
        if (sweep.status === 'running')
          throw new BenchgateError(
            'outcome_unknown',
            'The bench has not said that the sweep has stopped. If that is urgent, call stop_bench.',
          );
        if (hold) return sweep;
        if (state !== 'running' || sweep.instrument_id === undefined)
          return { ...sweep, note: 'It had ended before, so nothing was switched off.' };
        return { ...sweep, safe_state: await this.makeSafe(caller, sweep.instrument_id) };
      },
    }),
    operation({
      name: 'stop_stream',
      description: 'Stop one of your streams. Its samples stay in its artifact.',
      permission: 'user',
      route: 'POST /streams/:stream_id/stop',
      tool: true,
      basic: true,
      input: z.strictObject({ stream_id: idSchema }),
      output: z.object({
        stream_id: z.string(),
        status: z.enum(['running', 'stopped', 'completed', 'error']),
        count: z.number().optional(),
        last: z.unknown().optional(),
        artifact_id: z.string().optional(),
        error: z.string().optional(),
      }),
      run: async (caller, { stream_id }) => {
        await this.find(caller, stream_id, START_STREAM);
        const job = await this.jobs.cancel(caller, stream_id, STOP_WAIT_SECONDS);
        const isComplete = isJsonObject(job.result) && job.result.status === 'completed';
        const status = (
          {
            running: 'running',
            failed: 'error',
            cancelled: 'stopped',
            done: isComplete ? 'completed' : 'stopped',
          } as const
        )[job.state];
        return { ...job.last, stream_id, status, artifact_id: job.records?.artifact_id, error: errorOf(job) };
      },
    }),
  ];

  constructor(
    private readonly jobs: JobOperations,
    private readonly resolver: TargetResolver,
    private readonly router: CallRouter,
  ) {}

  private async find(caller: Caller, id: string, tool: string): Promise<ShownJob> {
    const job = await this.jobs.awaitEnd(caller, id, 0);
    if (job.tool === tool) return job;
    throw new BenchgateError('not_found', `Job ${id} is a call of ${job.tool}. Use get_job or cancel_job.`);
  }

  private async makeSafe(caller: Caller, id: string): Promise<string[]> {
    const { kind, safeState = [] } = this.resolver.deviceNamed(caller, id).device;
    const failures = [];
    for (const { tool, args } of safeState) {
      const call = {
        tool: publicToolName(kind, tool),
        args: { ...args, bench: id },
        cancellation: new Cancellation(),
      };
      const { error } = await this.router.call(caller, call);
      if (error) failures.push(`${tool} failed: ${error.text}`);
    }
    if (failures.length > 0)
      throw new BenchgateError(
        'interrupted',
        `The sweep has stopped, but an output may be on; stop_bench switches it off. ${failures.join(' ')}`,
      );
    return safeState.map(({ tool }) => tool);
  }
}

function sweepOf(job: ShownJob): ShownSweep {
  const latest = job.last ?? (JSON.parse(job.progress?.message ?? '{}') as JsonObject);
  return { ...latest, sweep_id: job.job_id, status: SWEEP_STATUS[job.state], error: errorOf(job) };
}

function errorOf({ error }: ShownJob): string | undefined {
  return error && `${error.code}: ${error.message}`;
}
