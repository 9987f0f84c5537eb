import type { JobOutput } from '#contracts/call-output';
import { BenchgateError } from '#contracts/errors';
import { EXECUTE_SEQUENCE, START_STREAM, START_SWEEP } from '#contracts/instruments';
import type { JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { Answer } from '#contracts/link';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { RUN_SEQUENCE } from '#contracts/sequence-run';
import { Sandboxes } from '#sandbox/sandboxes';
import type { Job } from './job-steps.js';
import { PROFILE_SEQUENCE } from './profile-sequence.js';
import { RunningJob, type JobParts, type JobSort, type JobTerms } from './running-job.js';
import { scriptsIn } from './script.js';
import { STREAM } from './stream.js';
import { SWEEP } from './sweep.js';
import { TEST_RUN } from './test-run.js';

/** The jobs that run on this bench. */
export class Jobs {
  private readonly sandboxes = new Sandboxes();
  /** By the tool that starts each. */
  private readonly sorts = new Map<string, JobSort>([
    [RUN_JAVASCRIPT, scriptsIn(this.sandboxes)],
    [START_SWEEP, SWEEP],
    [START_STREAM, STREAM],
    [EXECUTE_SEQUENCE, PROFILE_SEQUENCE],
    [RUN_SEQUENCE, TEST_RUN],
  ]);
  private readonly running = new Set<RunningJob>();
  private linkWait?: NodeJS.Timeout;

  constructor(private readonly parts: JobParts) {
    parts.keeper.on('status', () => {
      const { hold } = parts.keeper.status;
      for (const each of this.running) {
        const { hold_id, sub } = each.job.authority;
        if (hold && hold_id === undefined && hold.user !== sub)
          each.stop(`${hold.user} now holds the bench.`);
      }
    });
    parts.bench.on('switchedOff', ({ name, lockedBy }) => {
      for (const each of this.running)
        if (each.job.id === lockedBy) each.stop(`another call switched ${name} off.`);
    });
    parts.bench.on('stopped', () => {
      for (const each of this.running) each.overrule();
    });
    parts.bench.on('reset', ({ name }, reason) => {
      for (const each of this.running)
        if (each.steps.devices.has(name)) each.stop(`${name} lost its state: ${reason}`);
    });
  }

  async run(job: Job, run: JobTerms, output: JobOutput): Promise<JsonText> {
    const { id, tool, authority, madeAt } = job;
    const sort = this.sorts.get(tool);
    if (!sort) throw new BenchgateError('device_unavailable', `This bench's edge is too old for ${tool}.`);
    if (authority.call_id !== id || !authority.tools_allow.includes(tool))
      throw new BenchgateError(
        'invalid_grant',
        `The grant does not cover this ${sort.noun}. Nothing was run.`,
      );
    if (this.running.size >= LIMITS.jobsPerBench)
      throw new BenchgateError(
        'device_busy',
        `${LIMITS.jobsPerBench} jobs are running on this bench. Nothing was run.`,
      );
    this.parts.keeper.assertCurrent(authority, authority.write_allow ? 'write' : 'read-only', madeAt);
    // Even one that only reads, so that its job ends if this edge dies.
    this.parts.journal.start(id, 'write');
    const running = new RunningJob(this.parts, job, sort, run, output);
    this.running.add(running);
    return running.carryOut().finally(() => this.running.delete(running));
  }

  /** As a Stop does, before one job's safe state. */
  stopAllBut(job: Job, because: string): void {
    for (const each of this.running) {
      if (each.job === job) continue;
      each.stop(because);
      each.overrule();
    }
  }

  answer(answer: Answer): void {
    for (const { job, answers } of this.running)
      if (job.id === answer.jobId) answers.emit(String(answer.step), answer);
  }

  linked(): void {
    clearTimeout(this.linkWait);
    this.linkWait = undefined;
  }

  /** Without a link, no revocation can reach a job (P6). */
  unlinked(): void {
    this.linkWait ??= setTimeout(() => {
      for (const each of this.running)
        if (!each.sort.outlivesLink)
          each.stop(`the bench had no link to the gateway for ${LIMITS.jobWithoutLinkMs / 1000} s.`);
    }, LIMITS.jobWithoutLinkMs).unref();
  }

  close(): void {
    this.sandboxes.close();
  }
}
