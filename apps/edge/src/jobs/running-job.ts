import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobOutput } from '#contracts/call-output';
import { BenchgateError, messageOf, toBenchgateError, type ErrorCode } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { Answer } from '#contracts/link';
import type { GrowingArtifact, GrowingArtifacts } from '../artifacts/growing-artifacts.js';
import type { OwnCalls } from '../executor/own-calls.js';
import type { HoldKeeper } from '../hold/hold-keeper.js';
import { JobLog } from './job-log.js';
import { JobSteps, type Job, type Step, type StepParts } from './job-steps.js';
import type { RunMarks } from './run-marks.js';

/** After these the bench is not as the job believes, or trying again could do a thing twice. */
export const FATAL: ErrorCode[] = [
  'audit_unavailable',
  'bench_stopped',
  'cancelled',
  'confirmation_required',
  'device_changed',
  'device_reset',
  'found_dangerous',
  'hold_ended',
  'internal_error',
  'interrupted',
  'invalid_grant',
  'outcome_unknown',
  'timeout',
];

export interface JobParts extends StepParts {
  keeper: HoldKeeper;
  growing: GrowingArtifacts;
  own: OwnCalls;
  runMarks: RunMarks;
  /** Runs the whole bench's safe state within a hold, which stops every other job. Resolves with what failed. */
  makeSafe(cause: string, job: Job): Promise<string | undefined>;
}

export interface JobTerms {
  timeoutMs: number;
  rate?: number;
}

/** One sort of job. `Run` is what the gateway sends to start one. */
export interface JobSort<Run extends JobTerms = JobTerms> {
  /** What messages call it. */
  noun: string;
  /** Being stopped is how it normally ends, so what `work` gives then is its result. */
  endsByStop?: true;
  /** A person has approved all that it does, so it goes on without a link (P6). */
  outlivesLink?: true;
  work(job: RunningJob, run: Run): Promise<JsonText>;
}

/** One job on this bench: what ends it, what it keeps, and what its caller is told. */
export class RunningJob {
  readonly steps: JobSteps;
  readonly log = new JobLog();
  /** People's answers, by the number of the step that asks. */
  readonly answers = new EventEmitter<Record<string, [Answer]>>();
  private readonly ending = new AbortController();
  readonly signal: AbortSignal = this.ending.signal;
  /** The bench has been stopped, or made safe by another job, so not even a cleanup may write. */
  isOverruled = false;
  onOverrule?: () => void;
  private records?: GrowingArtifact;

  constructor(
    readonly parts: JobParts,
    readonly job: Job,
    readonly sort: JobSort,
    private readonly run: JobTerms,
    /** Filled in whether or not it succeeds. */
    readonly output: JobOutput,
  ) {
    this.steps = new JobSteps(parts, job, run.rate);
  }

  stop(because: string): void {
    this.fail(new BenchgateError('interrupted', `The ${this.sort.noun} was stopped, because ${because}`));
  }

  overrule(): void {
    this.isOverruled = true;
    this.onOverrule?.();
  }

  record(row: JsonText): void {
    (this.records ??= this.parts.growing.begin(this.job.id)).append(`${row}\n`);
  }

  /** These two throw once the job has been stopped. */
  async call(step: Step, args: JsonObject): Promise<JsonObject> {
    this.signal.throwIfAborted();
    return JSON.parse(await this.steps.call(step, args, () => args)) as JsonObject;
  }

  async sleep(milliseconds: number): Promise<void> {
    if (milliseconds > 0)
      await sleep(milliseconds, undefined, { signal: this.signal }).catch(() => undefined);
    this.signal.throwIfAborted();
  }

  async carryOut(): Promise<JsonText> {
    const { job, sort, run, signal, output } = this;
    const { cancellation } = job;
    cancellation.onRequest = () => this.stop(this.whyCancelled());
    if (cancellation.requested) cancellation.onRequest();
    const overdue = `The ${sort.noun} was stopped at its time limit of ${run.timeoutMs} ms. "timeout_ms" sets that.`;
    const deadline = setTimeout(() => this.fail(new BenchgateError('timeout', overdue)), run.timeoutMs);
    const value = await sort.work(this, run).catch((error: unknown) => this.fail(toBenchgateError(error)));
    await this.steps.close();
    clearTimeout(deadline);
    const failure =
      signal.aborted && !(value && sort.endsByStop) ? toBenchgateError(signal.reason) : undefined;
    output.records = await this.records?.finish().catch((error: unknown) => {
      this.log.add(`error: The records stay on the bench until its edge restarts: ${messageOf(error)}`);
      return undefined;
    });
    if (failure) throw this.withAccount(failure);
    output.logs = this.log.text;
    return value ?? 'null';
  }

  private fail(error: BenchgateError): undefined {
    this.ending.abort(error);
    this.steps.interrupt();
  }

  private whyCancelled(): string {
    const { authority } = this.job;
    const { generation, hold, stopped } = this.parts.keeper.status;
    if (authority.hold_id !== undefined && hold?.id !== authority.hold_id)
      return 'the hold on the bench ended.';
    if (generation !== authority.generation) return `${stopped || 'the bench was stopped'}.`;
    return 'it was cancelled, its access ended or could not be checked, or its edge is stopping.';
  }

  private withAccount({ code, message }: BenchgateError): BenchgateError {
    const { records } = this.output;
    const logs = this.log.text;
    const parts = [
      message,
      this.steps.account,
      records && `Its records are in artifact ${records.artifact_id}.`,
      logs !== undefined && `Logs:\n${logs}`,
    ];
    return new BenchgateError(code, parts.filter(Boolean).join('\n'));
  }
}
