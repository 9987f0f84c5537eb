import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { JobOutput } from '#contracts/call-output';
import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { coversJob, JobStore, toolOfJob } from '../jobs/job-store.js';
import { Supervisor } from '../jobs/supervisor.js';
import { Benches } from '../links/benches.js';
import { Errands } from '../links/errands.js';
import type { Job } from '../storage/generated/client.js';
import { BenchView } from './bench-view.js';
import { idSchema, operation, type Feature } from './operation.js';

const POLL_MS = 100;
const CANCEL_WAIT_SECONDS = 2;

const identified = z.strictObject({ job_id: idSchema.describe('From the call that became a job.') });

const jobSchema = z.object({
  job_id: z.string(),
  state: z.enum(['running', 'done', 'failed', 'cancelled']),
  bench: z.string(),
  tool: z.string(),
  startedAt: z.date(),
  endedAt: z.date().optional(),
  progress: z
    .object({ progress: z.number(), total: z.number().optional(), message: z.string().optional() })
    .optional(),
  result: z.unknown().optional(),
  content: z
    .array(z.unknown())
    .optional()
    .describe("A relayed tool's MCP blocks, beside its structured result."),
  logs: z.string().optional(),
  last: z.record(z.string(), z.unknown()).optional().describe('How far a sweep or a stream had got.'),
  records: z
    .object({ artifact_id: z.string(), bytes: z.number() })
    .optional()
    .describe("A script's or a stream's rows so far."),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
});

export type ShownJob = z.input<typeof jobSchema>;

@Injectable()
export class JobOperations implements Feature {
  readonly operations = [
    operation({
      name: 'get_job',
      description: 'Show the state and progress of one of your jobs, and its result once it has ended.',
      permission: 'user',
      route: 'GET /jobs/:job_id',
      tool: true,
      basic: true,
      input: identified.extend({
        wait_seconds: z.coerce
          .number()
          .min(0)
          .max(40)
          .default(0)
          .describe('Wait this long for it to end, at most 40.'),
      }),
      output: jobSchema,
      run: (caller, { job_id, wait_seconds }) => this.awaitEnd(caller, job_id, wait_seconds),
    }),
    operation({
      name: 'list_jobs',
      description:
        "List the jobs that are running on a bench. Of other users' jobs it shows only whose they are.",
      permission: 'user',
      route: 'GET /benches/:bench/jobs',
      basic: true,
      input: z.strictObject({ bench: nameSchema }),
      output: z.object({
        jobs: z.array(
          jobSchema
            .pick({ job_id: true, tool: true, startedAt: true, progress: true })
            .partial({ tool: true })
            .extend({ user: z.string() }),
        ),
      }),
      run: async (caller, { bench }) => ({
        jobs: await Promise.all(
          (await this.store.runningOn(this.view.named(caller, bench).name)).map(async (job) => {
            const isOpen =
              hasAdminScope(caller) || (job.userId === caller.user.id && coversJob(caller.credential, job));
            return {
              job_id: job.id,
              user: job.user.name,
              startedAt: job.startedAt,
              ...(isOpen && (await this.workOf(job))),
            };
          }),
        ),
      }),
    }),
    operation({
      name: 'cancel_job',
      description:
        'Ask one of your jobs to stop at its next step. A device operation is never cut off, so it may still be running afterwards.',
      permission: 'user',
      route: 'DELETE /jobs/:job_id',
      tool: true,
      basic: true,
      input: identified,
      output: jobSchema,
      run: (caller, { job_id }) => this.cancel(caller, job_id, CANCEL_WAIT_SECONDS),
    }),
  ];

  constructor(
    private readonly store: JobStore,
    private readonly supervisor: Supervisor,
    private readonly credentials: Credentials,
    private readonly benches: Benches,
    private readonly errands: Errands,
    private readonly artifacts: ArtifactAccess,
    private readonly view: BenchView,
  ) {}

  async cancel(caller: Caller, id: string, waitSeconds: number): Promise<ShownJob> {
    const job = await this.store.find(caller, id);
    if (job.writes && caller.credential.readOnly)
      throw new BenchgateError('forbidden', 'A read-only token cannot cancel a write.');
    if (!job.outcome || job.outcome === 'outcome_unknown') {
      await this.store.noteCancel(id);
      // If it does not arrive, the note is found when the bench next links.
      this.errands.interruptCall(this.benches.named(job.bench).id, id).catch(() => undefined);
    }
    return this.awaitEnd(caller, id, waitSeconds);
  }

  private async workOf(job: Job): Promise<Pick<ShownJob, 'tool' | 'progress'>> {
    return {
      tool: toolOfJob(job),
      progress: job.outcome === 'ok' ? undefined : await this.supervisor.progressOf(job.id, job.bench),
    };
  }

  async awaitEnd(caller: Caller, id: string, seconds: number): Promise<ShownJob> {
    const until = performance.now() + seconds * 1000;
    for (;;) {
      const job = await this.store.find(this.credentials.current(caller), id);
      const { bench, kind, startedAt, endedAt } = job;
      const ending = endingOf(job);
      if (ending.state !== 'running' || performance.now() >= until) {
        const [made] = kind === null ? await this.artifacts.list(caller, { callId: id }, 1) : [];
        return {
          job_id: id,
          bench,
          ...(await this.workOf(job)),
          startedAt,
          endedAt: endedAt ?? undefined,
          records: made && { artifact_id: made.id, bytes: made.bytes },
          ...(JSON.parse(job.output ?? '{}') as JobOutput),
          ...ending,
        };
      }
      await sleep(POLL_MS);
    }
  }
}

function endingOf({ outcome, text, deadline }: Job): Pick<ShownJob, 'state' | 'result' | 'error'> {
  if (outcome === 'ok') return { state: 'done', result: JSON.parse(text ?? 'null') as unknown };
  if (outcome)
    return {
      state: ['cancelled', 'interrupted'].includes(outcome) ? 'cancelled' : 'failed',
      error: { code: outcome, message: text ?? '' },
    };
  if (deadline > new Date()) return { state: 'running' };
  return {
    state: 'failed',
    error: { code: 'outcome_unknown', message: 'The bench has not said how the job ended.' },
  };
}
