import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';

import { BenchgateError, messageOf } from '#contracts/errors';
import { FrameWriter } from '#contracts/frame-writer';
import { LIMITS } from '#contracts/limits';
import { Report, mayBeJob, type Intent, type Outcome } from '#contracts/link';
import type { Logger } from '#contracts/log';
import { recordedText } from '#contracts/recorded-text';
import type { Risk } from '#contracts/tools';
import { isThisBoot, thisBoot, type Boot } from './boot.js';
import { JournalFile } from './journal-file.js';

const FLUSH_AFTER_MS = 50;
const LINGER_MS = 1;
const INSTANCES_KEPT = 50;

const COMPACT_AFTER_CHARACTERS = 16 * 1024 * 1024;

interface Line {
  /** Heads the file while an edge has it open. */
  openIn?: Boot;
  /** Which file it was then, so that a copy can be told from it. */
  file?: string;
  instances?: string[];
  started?: string;
  report?: Report;
  acknowledged?: number[];
}

/**
 * What this bench did, kept until the gateway has it in the audit history. A write is noted before it runs,
 * so after a crash the edge knows which calls may have reached a device and which cannot have.
 */
export class Journal extends EventEmitter<{ report: [Report, isAwaited: boolean] }> {
  readonly instanceId = randomUUID();
  /** The latest starts of the edge that this journal covers without a gap. */
  instances: string[] = [];
  private readonly file: JournalFile<Line>;
  private readonly gathering = new FrameWriter(
    () => Report.create(),
    (report) => this.commit(report),
  );
  private readonly started = new Set<string>();
  /** Reports that the gateway has not acknowledged, with quick calls' results shortened. */
  private readonly kept = new Map<number, Report>();
  private keptOutcomes = 0;
  private keptCharacters = 0;
  private isAwaited = false;
  private lastNumber = 0;
  private flushTimer?: NodeJS.Timeout;
  private flushing = Promise.resolve();
  private failure?: string;

  constructor(
    path: string,
    private readonly log: Logger,
    private readonly options: { mustExist: boolean; capacity?: number },
  ) {
    super();
    this.file = new JournalFile(path);
    this.recover();
  }

  /** Throws unless there is room for one more outcome. */
  assertWritable(): void {
    const isFull =
      this.keptOutcomes >= (this.options.capacity ?? LIMITS.journalOutcomes) ||
      this.keptCharacters >= LIMITS.journalCharacters;
    const problem = isFull ? 'is full' : this.failure;
    if (problem)
      throw new BenchgateError('audit_unavailable', `The bench's journal ${problem}, so nothing was run.`);
  }

  /** Returns once the call is on record; a dangerous one, once the record would survive a power cut. */
  start(callId: string, risk: Risk): void {
    if (risk === 'read-only' || (risk === 'write' && this.started.has(callId))) return;
    this.record({ started: callId }, risk === 'dangerous');
    this.assertWritable();
  }

  /** For an action of which the gateway has no record yet. It goes ahead even if this cannot be written. */
  intend(intent: Intent): void {
    this.gathering.next(0, LINGER_MS).intents.push(intent);
    this.isAwaited ||= !intent.parentId || intent.risk === 'dangerous';
    this.commitNow();
  }

  /** With `moreComing`, the report waits a millisecond for the outcomes of the calls behind this one. */
  finish(outcome: Outcome, moreComing = false): void {
    this.gathering.next(outcome.text.length, moreComing ? LINGER_MS : 0).outcomes.push(outcome);
    this.isAwaited = true;
  }

  /** It mostly shares a commit with the job's next intent. */
  finishStep(outcome: Outcome): void {
    this.gathering.next(0, LINGER_MS).outcomes.push({ ...outcome, text: recordedText(outcome.text) });
  }

  commitNow(): void {
    this.gathering.flush();
  }

  unacknowledged(): Report[] {
    this.commitNow();
    return [...this.kept.values()];
  }

  acknowledge(numbers: number[]): void {
    if (numbers.length > 0) this.record({ acknowledged: numbers });
  }

  async close(): Promise<void> {
    this.commitNow();
    clearTimeout(this.flushTimer);
    await this.flushing;
    this.file.replace(this.snapshot());
  }

  private recover(): void {
    const lines = this.file.read();
    for (const line of lines ?? []) if (line) this.apply(line);
    const report = Report.create({ number: this.lastNumber + 1, resent: true, gap: this.gapIn(lines) });
    this.instances = [...(report.gap ? [] : this.instances.slice(-INSTANCES_KEPT)), this.instanceId];
    const text = 'The edge stopped while this call was running. It may have run, in whole or in part.';
    report.outcomes = [...this.started].map((callId) => ({
      callId,
      code: 'outcome_unknown',
      text,
      output: '',
      wire: '',
      at: 0,
      durationMs: -1,
    }));
    if (report.gap || report.outcomes.length > 0) this.apply({ report });
    this.compact();
  }

  private gapIn(lines: (Line | undefined)[] | undefined): string | undefined {
    if (!lines) return this.options.mustExist ? "The bench's journal was deleted." : undefined;
    const openIn = lines[0]?.openIn;
    if (openIn && !isThisBoot(openIn))
      return 'The bench PC went down while its edge was running. The last 100 ms of its journal may be lost.';
    if (lines.includes(undefined)) return "The bench's journal was damaged.";
    const { identity } = this.file;
    const isCopy = openIn && !lines.some((line) => line?.file === identity);
    return isCopy ? "The bench's journal is a copy, made while its edge was running." : undefined;
  }

  private commit(report: Report): void {
    report.number = this.lastNumber + 1;
    const outcomes = report.outcomes.map((outcome) =>
      mayBeJob(outcome) ? outcome : { ...outcome, text: recordedText(outcome.text) },
    );
    this.record(
      { report: { ...report, outcomes, resent: true } },
      report.intents.some(({ risk }) => risk === 'dangerous'),
    );
    // Even if the disk failed: the gateway can still record what happened.
    this.emit('report', report, this.isAwaited);
    this.isAwaited = false;
  }

  private record(line: Line, flushNow = false): void {
    this.apply(line);
    try {
      this.file.append(line);
      if (flushNow) this.file.flushNow();
    } catch (error) {
      this.fail(error);
    }
    this.flushSoon();
  }

  private apply({ instances, started, report, acknowledged = [] }: Line): void {
    if (instances) this.instances = instances;
    if (started) this.started.add(started);
    if (report) {
      for (const { callId } of report.intents) this.started.add(callId);
      for (const { callId } of report.outcomes) this.started.delete(callId);
      this.kept.set(report.number, report);
      this.keptOutcomes += report.outcomes.length;
      this.keptCharacters += charactersIn(report);
      this.lastNumber = report.number;
    }
    for (const number of acknowledged) {
      const known = this.kept.get(number);
      if (!known) continue;
      this.keptOutcomes -= known.outcomes.length;
      this.keptCharacters -= charactersIn(known);
      this.kept.delete(number);
    }
  }

  private flushSoon(): void {
    this.flushTimer ??= setTimeout(() => {
      this.flushTimer = undefined;
      this.flushing = this.flushing.then(() => this.flush()).catch((error: unknown) => this.fail(error));
    }, FLUSH_AFTER_MS).unref();
  }

  /** After a failure the file's end is unknown, so it is written anew from memory. */
  private async flush(): Promise<void> {
    if (!this.failure && this.file.grownBy < COMPACT_AFTER_CHARACTERS) return this.file.flush();
    this.compact();
    this.failure = undefined;
  }

  private compact(): void {
    this.file.replace([{ openIn: thisBoot() }, ...this.snapshot()]);
    this.file.append({ file: this.file.identity });
  }

  private snapshot(): Line[] {
    return [
      { instances: this.instances },
      ...this.kept.values().map((report) => ({ report })),
      ...this.started.values().map((started) => ({ started })),
    ];
  }

  /** Work is refused until a later flush succeeds. */
  private fail(error: unknown): void {
    if (!this.failure)
      this.log.error({ err: error }, 'Cannot write the journal; calls are refused until it works');
    this.failure = `cannot be written (${messageOf(error)})`;
    this.flushSoon();
  }
}

export function charactersIn({ intents, outcomes }: Report): number {
  let characters = 0;
  for (const intent of intents) characters += intent.arguments.length;
  for (const { text, wire } of outcomes) characters += text.length + wire.length;
  return characters;
}
