import { Injectable } from '@nestjs/common';
import type { Outcome } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import { AuditEntry, roundedMs, type Actor } from './audit-entry.js';
import { AuditWriter } from './audit-writer.js';

const CODE_CHARACTERS = 50;
const LAST_DATE_MS = Date.UTC(9999, 0);

/** Where every action is recorded. */
@Injectable()
export class AuditLog {
  private lostRefusals = 0;

  constructor(private readonly writer: AuditWriter) {}

  begin(actor: Actor, tool: string, args: unknown): AuditEntry {
    if (this.lostRefusals > 0 && !this.writer.full) {
      const detail = `${this.lostRefusals} refusals were not recorded while the database was away.`;
      this.lostRefusals = 0;
      this.note({ via: 'gateway' }, 'history_gap', { detail });
    }
    return new AuditEntry(this.writer, this.countLostRefusal, actor, tool, args);
  }

  /** Records something that has already happened. */
  note(
    actor: Actor,
    event: string,
    facts: { bench?: string; detail?: string; args?: unknown; outcome?: string },
  ): void {
    const entry = this.begin(actor, event, facts.args ?? {});
    if (facts.bench) entry.about({ bench: facts.bench });
    entry.end(facts.outcome ?? 'ok', facts.detail);
  }

  /** How a call ended, by the account of its bench. Nothing in it can spoil the batch that it joins. */
  recordEdgeOutcome(bench: string, { callId, code, text, at, durationMs }: Outcome): void {
    this.writer.append({
      id: callId,
      at: at > 0 && at < LAST_DATE_MS ? Math.round(at) : Date.now(),
      bench,
      outcome: recordedText(code, CODE_CHARACTERS),
      duration_ms: durationMs >= 0 && durationMs < LAST_DATE_MS ? roundedMs(durationMs) : undefined,
      detail: recordedText(text),
      from_edge: true,
    });
  }

  private readonly countLostRefusal = (): void => {
    this.lostRefusals += 1;
  };
}
