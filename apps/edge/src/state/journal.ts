import { EventEmitter } from 'node:events';
import { uptime } from 'node:os';
import type { StatementSync } from 'node:sqlite';
import { BenchgateError, messageOf } from '#contracts/errors';
import { FrameWriter } from '#contracts/frame-writer';
import { LIMITS } from '#contracts/limits';
import { Report, type Outcome } from '#contracts/link';
import type { Logger } from '#contracts/log';
import { recordedText } from '#contracts/recorded-text';
import type { Risk } from '#contracts/tools';
import type { EdgeState } from './edge-state.js';

const FLUSH_AFTER_MS = 80;
const SAME_BOOT_WITHIN_MS = 5000;

/**
 * What this bench did, kept until the gateway has it in the audit history. A write is noted before it runs,
 * so after a crash the edge knows which calls may have reached a device and which cannot have.
 */
export class Journal extends EventEmitter<{ report: [Report] }> {
  private readonly sql: Record<'start' | 'finish' | 'report' | 'forget', StatementSync>;
  private readonly writer = new FrameWriter(
    () => Report.create(),
    (report) => this.commit(report),
  );
  private readonly startedRows = new Map<string, number | bigint>();
  /** Reports that the gateway has not acknowledged, with results shortened. */
  private readonly kept = new Map<number, Report>();
  private keptOutcomes = 0;
  private readonly acknowledged: number[] = [];
  private lastNumber = 0;
  private flushTimer?: NodeJS.Timeout;
  private failure?: string;

  constructor(
    private readonly state: EdgeState,
    private readonly log: Logger,
    private readonly capacity: number = LIMITS.journalOutcomes,
  ) {
    super();
    const { database } = state;
    this.sql = {
      start: database.prepare('INSERT INTO started (call_id, at) VALUES (?, ?)'),
      finish: database.prepare('DELETE FROM started WHERE number = ?'),
      report: database.prepare('INSERT INTO reports VALUES (?, ?)'),
      forget: database.prepare('DELETE FROM reports WHERE number = ?'),
    };
    this.recover();
  }

  /** Throws unless there is room for one more outcome. */
  assertWritable(): void {
    const problem = this.keptOutcomes >= this.capacity ? 'is full' : this.failure;
    if (problem) throw unwritable(problem);
  }

  /** Returns once the call is on record; a dangerous one, once the record would survive a power cut. */
  start(callId: string, risk: Risk, at: number): void {
    if (risk === 'read-only') return;
    try {
      this.startedRows.set(callId, this.sql.start.run(callId, at).lastInsertRowid);
      if (risk === 'dangerous') this.state.flush();
    } catch (error) {
      throw unwritable(this.noteFailure(error));
    }
    this.flushSoon();
  }

  /** Emitted in a report at the end of this turn of the event loop. */
  finish(outcome: Outcome): void {
    this.writer.next(outcome.text.length).outcomes.push(outcome);
  }

  commitNow(): void {
    this.writer.flush();
  }

  unacknowledged(): Report[] {
    this.commitNow();
    return [...this.kept.values()];
  }

  acknowledge(number: number): void {
    this.keptOutcomes -= this.kept.get(number)?.outcomes.length ?? 0;
    if (this.kept.delete(number)) this.acknowledged.push(number);
    this.flushSoon();
  }

  close(): void {
    this.commitNow();
    this.flush();
    if (!this.failure) this.state.set('openSinceBoot', null);
    clearTimeout(this.flushTimer);
  }

  private recover(): void {
    const { database } = this.state;
    for (const row of database.prepare('SELECT report FROM reports ORDER BY number').iterate()) {
      this.keep(Report.create(JSON.parse(String(row.report)) as Report));
    }
    const bootedAt = Date.now() - uptime() * 1000;
    const openSinceBoot = this.state.get('openSinceBoot');
    if (openSinceBoot !== undefined && Math.abs(bootedAt - openSinceBoot) > SAME_BOOT_WITHIN_MS) {
      this.writer.next().gap =
        'The bench PC went down while its edge was running. The last 100 ms of its journal may be lost.';
    }
    for (const row of database.prepare('SELECT * FROM started').all()) {
      const callId = String(row.call_id);
      this.startedRows.set(callId, Number(row.number));
      const text = 'The edge stopped while this call was running. It may have run, in whole or in part.';
      this.finish({ callId, code: 'outcome_unknown', text, at: Number(row.at), durationMs: 0 });
    }
    this.commitNow();
    this.state.set('openSinceBoot', bootedAt);
  }

  private commit(report: Report): void {
    report.number = this.lastNumber + 1;
    const outcomes = report.outcomes.map((outcome) => ({ ...outcome, text: recordedText(outcome.text) }));
    const stored = { ...report, outcomes, resent: true };
    this.keep(stored);
    this.transact(() => {
      this.sql.report.run(stored.number, JSON.stringify(stored));
      for (const { callId } of outcomes) {
        const row = this.startedRows.get(callId);
        if (row !== undefined) this.sql.finish.run(row);
        this.startedRows.delete(callId);
      }
    });
    this.flushSoon();
    // Even if the disk failed: the gateway can still record what happened.
    this.emit('report', report);
  }

  private keep(report: Report): void {
    this.kept.set(report.number, report);
    this.keptOutcomes += report.outcomes.length;
    this.lastNumber = report.number;
  }

  private flushSoon(): void {
    this.flushTimer ??= setTimeout(() => this.flush(), FLUSH_AFTER_MS);
  }

  private flush(): void {
    clearTimeout(this.flushTimer);
    this.flushTimer = undefined;
    this.failure = undefined;
    this.transact(() => {
      for (const number of this.acknowledged.splice(0)) this.sql.forget.run(number);
    });
    try {
      this.state.flush();
    } catch (error) {
      this.noteFailure(error);
    }
  }

  private transact(work: () => void): void {
    const { database } = this.state;
    try {
      database.exec('BEGIN');
      work();
      database.exec('COMMIT');
    } catch (error) {
      if (database.isTransaction) database.exec('ROLLBACK');
      this.noteFailure(error);
    }
  }

  /** Work is refused until a later flush succeeds. */
  private noteFailure(error: unknown): string {
    this.log.error({ err: error }, 'Cannot write the journal');
    this.failure = `cannot be written (${messageOf(error)})`;
    this.flushSoon();
    return this.failure;
  }
}

function unwritable(problem: string): BenchgateError {
  return new BenchgateError('audit_unavailable', `The bench's journal ${problem}, so nothing was run.`);
}
