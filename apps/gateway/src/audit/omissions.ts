import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { BenchgateError, type ErrorCode } from '#contracts/errors';
import type { AuditRow } from './audit-row.js';
import { AuditWriter } from './audit-writer.js';
import { nextEntryId } from '#contracts/entry-id';

const SUMMARISE_EVERY_MS = 10_000;

/** A refusal that anyone can provoke without limit. Those with one key are recorded once, and then counted. */
export class RepeatableRefusal extends BenchgateError {
  constructor(
    readonly key: string,
    code: ErrorCode,
    message: string,
    /** Whose credential it was, if that is known. */
    readonly owner?: { user: { name: string }; credential: { id: string } },
  ) {
    super(code, message);
  }
}

/** Counts the refusals that get no entry of their own, and records the counts. */
@Injectable()
export class Omissions implements OnModuleDestroy {
  private lost = 0;
  private readonly repeats = new Map<string, { first: AuditRow; code: string; count: number }>();
  private readonly timer = setInterval(() => this.summarise(), SUMMARISE_EVERY_MS).unref();

  constructor(private readonly writer: AuditWriter) {}

  countLost(): void {
    this.lost += 1;
  }

  /** False for the first of its kind lately, which the caller records. */
  countRepeat({ key, code }: RepeatableRefusal, intent: AuditRow): boolean {
    const known = this.repeats.get(key);
    if (known) known.count += 1;
    else this.repeats.set(key, { first: intent, code, count: 0 });
    return known !== undefined;
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
    this.summarise();
  }

  private summarise(): void {
    if (this.writer.full) return;
    for (const { first, code, count } of this.repeats.values()) {
      const { user_name, token, client, via } = first;
      if (count > 0)
        this.record(
          { user_name, token, client, via, tool: 'repeated_refusals', outcome: code },
          { like: first.id, count },
        );
    }
    if (this.lost > 0) {
      const detail = 'Refusals were not recorded while the database was away.';
      this.record({ via: 'gateway', tool: 'history_gap', outcome: 'ok', detail }, { count: this.lost });
    }
    this.repeats.clear();
    this.lost = 0;
  }

  private record(row: Partial<AuditRow>, args: object): void {
    const at = Date.now();
    this.writer.append({ ...row, id: nextEntryId(at), at, arguments: JSON.stringify(args), duration_ms: 0 });
  }
}
