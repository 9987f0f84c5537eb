import { setTimeout as sleep } from 'node:timers/promises';

import type { Hello, Report } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import type { AuditHistory } from '../audit/audit-history.js';
import type { AuditLog } from '../audit/audit-log.js';
import type { AuditWriter } from '../audit/audit-writer.js';
import { isEntryId } from '#contracts/entry-id';
import type { JobOwners } from '../audit/job-owners.js';
import { log } from '../log.js';
import type { Database } from '../storage/database.js';
import type { Bench } from './benches.js';
import type { Link } from './link.js';

const RETRY_MS = 500;
const REPORTS_PER_QUERY = 500;
const MARK_EVERY_MS = 60_000;
/** Longer than an intent can wait for its commit before it is dispatched. */
const MARK_BEHIND_MS = 30_000;

export interface Records {
  database: Database;
  audit: AuditLog;
  writer: AuditWriter;
  history: AuditHistory;
  owners: JobOwners;
}

/** Moves one link's reports into the audit history, and settles the calls that earlier links left open. */
export class ReportKeeper {
  private readonly linkedAt = new Date();
  private readonly unacknowledged: { number: number; position: number }[] = [];
  private readonly resent: Report[] = [];
  private onResent?: () => void;
  private markedAt = Infinity;

  constructor(
    private readonly link: Link,
    private readonly bench: Bench,
    hello: Hello,
    private readonly records: Records,
  ) {
    link.on('report', (report) => {
      const jobIds = jobIdsIn(report);
      if (
        ![...report.intents, ...report.outcomes].every(({ callId }) => isEntryId(callId)) ||
        !jobIds.every(isEntryId)
      )
        throw new Error('a call id is no UUID');
      if (!report.resent && jobIds.every((id) => records.owners.of(bench.name, id)))
        return this.record(report);
      this.resent.push(report);
      this.onResent?.();
    });
    link.on('ping', () => this.tick());
    link.on('closed', () => this.onResent?.());
    void this.catchUp(hello);
  }

  private record(report: Report, known?: { intents: Set<string>; outcomes: Set<string> }): void {
    const { audit, writer } = this.records;
    if (report.gap)
      audit.note({ via: 'edge' }, 'history_gap', { bench: this.bench.name, detail: report.gap });
    for (const intent of report.intents)
      if (!known?.intents.has(intent.callId)) audit.recordEdgeIntent(this.bench.name, intent);
    for (const outcome of report.outcomes) {
      if (!known?.outcomes.has(outcome.callId)) audit.recordEdgeOutcome(this.bench.name, outcome);
    }
    this.unacknowledged.push({ number: report.number, position: writer.position });
  }

  /** Acknowledges what is on disk, and now and then moves the mark up to which no call is open. */
  private tick(): void {
    const firstNotDurable = this.unacknowledged.findIndex(
      ({ position }) => position > this.records.writer.durablePosition,
    );
    const durable = this.unacknowledged.splice(0, firstNotDurable < 0 ? Infinity : firstNotDurable);
    if (durable.length === 0) return;
    for (const { number } of durable) this.link.nextFrame().acks.push(number);
    if (Date.now() - this.markedAt > MARK_EVERY_MS) this.mark(this.link.answeredUntil).catch(() => undefined);
  }

  private async catchUp(hello: Hello): Promise<void> {
    let recorded = 0;
    while (!this.link.closed) {
      try {
        if (this.resent.length > 0) recorded += await this.recordResent();
        else if (recorded >= hello.backlog && this.markedAt === Infinity) await this.settle(hello);
        else await new Promise<void>((resolve) => (this.onResent = resolve));
      } catch (error) {
        log.debug({ err: error, bench: this.bench.name }, 'Cannot catch up with the journal yet');
        await sleep(RETRY_MS);
      }
    }
  }

  /** An acknowledgement can be lost, so some of these outcomes may be in the history already. */
  private async recordResent(): Promise<number> {
    const reports = this.resent.slice(0, REPORTS_PER_QUERY);
    const callIds = reports.flatMap(({ intents, outcomes }) =>
      [...intents, ...outcomes].map(({ callId }) => callId),
    );
    const known = await this.records.history.reportedBy(this.bench.name, callIds);
    await this.records.owners.load(this.bench.name, reports.flatMap(jobIdsIn));
    for (const report of reports) this.record(report, known);
    this.resent.splice(0, reports.length);
    return reports.length;
  }

  /** The edge notes every write before it runs, so one that it has not mentioned by now never ran. */
  private async settle({ runningCalls, instanceId, journalInstances }: Hello): Promise<void> {
    const { database, history, writer } = this.records;
    const { id: benchId, name: bench } = this.bench;
    const where = { id: benchId };
    const { settledAt, lastInstance } = await database.prisma.bench.findUniqueOrThrow({
      where,
      omit: { catalog: true },
    });
    const vouches = journalInstances.some((instance) => instance === lastInstance);
    const running = new Set(runningCalls.map(({ id }) => id));
    for (const { id, risk, told } of await history.openCalls(
      bench,
      settledAt,
      String(this.link.firstCallId),
    )) {
      const ending = { id, at: Date.now(), bench };
      if (vouches && risk !== 'read-only' && !running.has(id)) {
        writer.append({
          ...ending,
          outcome: 'not_run',
          detail: "The bench's journal shows that the call never started.",
        });
      } else if (!told) {
        writer.append({
          ...ending,
          outcome: 'outcome_unknown',
          detail: 'The answer was lost, and the bench has not reported on the call.',
        });
      }
    }
    await writer.commit();
    await database.prisma.bench.update({
      where,
      data: { settledAt: this.linkedAt, lastInstance: recordedText(instanceId) },
    });
    this.markedAt = Date.now();
  }

  private async mark(answeredUntil: number): Promise<void> {
    const settledAt = new Date(answeredUntil - MARK_BEHIND_MS);
    await this.records.database.prisma.bench.updateMany({
      where: { id: this.bench.id, settledAt: { lt: settledAt } },
      data: { settledAt },
    });
    this.markedAt = Date.now();
  }
}

function jobIdsIn({ intents }: Report): string[] {
  return intents.map(({ parentId }) => parentId).filter(Boolean);
}
