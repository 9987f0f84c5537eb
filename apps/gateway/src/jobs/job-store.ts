import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { mayBeJob, type Outcome } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import { publicToolName } from '#rules/tool-names';
import type { CallTarget } from '../catalog/catalog.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller, Credential } from '../identity/caller.js';
import { coversBench, coversOperation, coversTool } from '../identity/scope.js';
import { DAY_MS } from '../identity/tokens.js';
import { answerDeadline } from '../links/link.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import type { Job } from '../storage/generated/client.js';
import type { CallResult } from './call-result.js';

const KEPT_FOR_MS = 7 * DAY_MS;
const TRIES = 30;

type JobOutline = Omit<Job, 'text' | 'output'>;

/** Jobs and their results, in Postgres so that they outlive a disconnect and a restart. */
@Injectable()
export class JobStore {
  constructor(
    private readonly database: Database,
    private readonly events: EventBus,
  ) {
    events.on('lateOutcome', (bench, outcome) => {
      if (mayBeJob(outcome)) void this.record(bench, outcome);
    });
  }

  async create(
    id: string,
    { user, credential }: Caller,
    { bench, device, tool }: CallTarget,
    startedAt: Date,
  ): Promise<boolean> {
    const { job } = this.database.prisma;
    const deadline = new Date(answerDeadline(startedAt.getTime(), tool.timeoutMs));
    const what = {
      bench: bench.name,
      kind: device && recordedText(device.kind),
      tool: recordedText(tool.name),
      writes: tool.risk !== 'read-only',
    };
    try {
      await job.deleteMany({ where: { deadline: { lt: new Date(Date.now() - KEPT_FOR_MS) } } });
      await job.create({
        data: { id, userId: user.id, tokenId: credential.id, ...what, startedAt, deadline },
      });
      this.events.emit('listChanged', 'jobs', bench.name);
      return true;
    } catch (error) {
      log.error({ err: error, callId: id }, 'Cannot store a job');
      return false;
    }
  }

  /** A job whose link was lost runs on, until its bench reports or its deadline passes. */
  async end(result: CallResult): Promise<void> {
    if (result.error && result.unanswered) return;
    const [code, text] = result.error ? [result.error.code, result.error.message] : ['ok', result.value];
    const output = result.output ? JSON.stringify(result.output) : '';
    return this.record(result.target?.bench.name, { callId: result.callId, code, text, output });
  }

  /** Only its own user can find a job, and only with a token that covers the call. */
  async find({ user, credential }: Caller, id: string): Promise<Job> {
    const job = await this.database.prisma.job.findUnique({ where: { id, userId: user.id } });
    if (job && coversJob(credential, job)) return job;
    throw new BenchgateError('not_found', `You have no job ${id}. Jobs are kept for a week.`);
  }

  /** Those of the user's newest jobs that `find` would give. */
  async latest({ user, credential }: Caller, limit: number): Promise<JobOutline[]> {
    const jobs = await this.database.prisma.job.findMany({
      where: { userId: user.id },
      omit: { text: true, output: true },
      orderBy: { id: 'desc' },
      take: limit,
    });
    return jobs.filter((job) => coversJob(credential, job));
  }

  /** For a script whose caller got its result at once. */
  async forget(id: string, bench: string): Promise<void> {
    await this.database.prisma.job.deleteMany({ where: { id } }).catch(() => undefined);
    this.events.emit('listChanged', 'jobs', bench);
  }

  async noteCancel(id: string): Promise<void> {
    await this.database.prisma.job.updateMany({ where: { id }, data: { cancelled: true } });
  }

  runningOn(bench: string): Promise<(Job & { user: { name: string } })[]> {
    return this.database.prisma.job.findMany({
      where: { bench, outcome: null, deadline: { gt: new Date() } },
      include: { user: { select: { name: true } } },
      orderBy: { id: 'asc' },
    });
  }

  /** The truth replaces `outcome_unknown`, and nothing replaces the truth. */
  private async record(
    bench: string | undefined,
    { callId: id, code, text, output }: Omit<Outcome, 'at' | 'durationMs' | 'wire'>,
  ): Promise<void> {
    const where = { id, bench, OR: [{ outcome: null }, { outcome: 'outcome_unknown' }] };
    const data = {
      outcome: recordedText(code),
      text: recordedText(text, Infinity),
      output: recordedText(output, Infinity) || null,
      endedAt: new Date(),
    };
    for (let tries = 0; tries < TRIES; tries++) {
      const stored = await this.database.prisma.job.updateMany({ where, data }).catch(() => undefined);
      if (stored?.count) this.events.emit('listChanged', 'jobs', bench);
      if (stored) return;
      await sleep(2000, undefined, { ref: false });
    }
    log.error({ callId: id }, "Cannot store a job's result; the history has its outcome");
  }
}

/** As clients see it. */
export function toolOfJob({ kind, tool }: JobOutline): string {
  return kind === null ? tool : publicToolName(kind, tool);
}

/** A script may have called anything that its token could. */
export function coversJob(credential: Credential, { bench, kind, tool, tokenId }: JobOutline): boolean {
  if (!coversBench(credential, bench)) return false;
  if (kind !== null) return coversTool(credential, kind, tool);
  return (
    credential.tools.includes('*') ||
    (credential.id === tokenId && coversOperation(credential, { name: tool, basic: true }))
  );
}
