import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { SLOW_CALL_MS } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import type { Target } from '../catalog/catalog.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { coversBench, coversTool } from '../identity/scope.js';
import { DAY_MS } from '../identity/tokens.js';
import { answerDeadline } from '../links/link.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import type { Job } from '../storage/generated/client.js';
import type { CallResult } from './call-result.js';

const KEPT_FOR_MS = 7 * DAY_MS;
const TRIES = 30;

/** Jobs and their results, in Postgres so that they outlive a disconnect and a restart. */
@Injectable()
export class JobStore {
  constructor(
    private readonly database: Database,
    events: EventBus,
  ) {
    events.on('lateOutcome', (bench, { callId, code, text, durationMs }) => {
      const mayBeJob = durationMs < 0 || durationMs >= SLOW_CALL_MS;
      if (mayBeJob) void this.record(callId, bench, code, text);
    });
  }

  async create(
    id: string,
    { user }: Caller,
    { bench, device, tool }: Target,
    startedAt: Date,
  ): Promise<boolean> {
    const { job } = this.database.prisma;
    const deadline = new Date(answerDeadline(startedAt.getTime(), tool.timeoutMs));
    const what = {
      bench: bench.name,
      device: device.name,
      kind: recordedText(device.kind),
      tool: recordedText(tool.name),
      writes: tool.risk !== 'read-only',
    };
    try {
      await job.deleteMany({ where: { deadline: { lt: new Date(Date.now() - KEPT_FOR_MS) } } });
      await job.create({ data: { id, userId: user.id, ...what, startedAt, deadline } });
      return true;
    } catch (error) {
      log.error({ err: error, callId: id }, 'Cannot store a job');
      return false;
    }
  }

  /** A job whose link was lost runs on, until its bench reports or its deadline passes. */
  async end(result: CallResult): Promise<void> {
    if (result.error && result.unanswered) return;
    const [outcome, text] = result.error ? [result.error.code, result.error.message] : ['ok', result.value];
    return this.record(result.callId, result.target?.bench.name, outcome, text);
  }

  /** Only its own user can find a job, and only with a token that covers the call. */
  async find({ user, credential }: Caller, id: string): Promise<Job> {
    const job = await this.database.prisma.job.findUnique({ where: { id, userId: user.id } });
    if (job && coversBench(credential, job.bench) && coversTool(credential, job.kind, job.tool)) return job;
    throw new BenchgateError('not_found', `You have no job ${id}. Jobs are kept for a week.`);
  }

  /** The truth replaces `outcome_unknown`, and nothing replaces the truth. */
  private async record(id: string, bench: string | undefined, outcome: string, text: string): Promise<void> {
    const where = { id, bench, OR: [{ outcome: null }, { outcome: 'outcome_unknown' }] };
    const data = { outcome: recordedText(outcome), text: recordedText(text, Infinity), endedAt: new Date() };
    for (let tries = 0; tries < TRIES; tries++) {
      if (await this.database.prisma.job.updateMany({ where, data }).catch(() => undefined)) return;
      await sleep(2000, undefined, { ref: false });
    }
    log.error({ callId: id }, "Cannot store a job's result; the history has its outcome");
  }
}
