import { Injectable } from '@nestjs/common';
import { LIMITS } from '#contracts/limits';
import type { Intent, Outcome } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import { AuditEntry, roundedMs, type Actor } from './audit-entry.js';
import { AuditWriter } from './audit-writer.js';
import { JobOwners } from './job-owners.js';
import { Omissions } from './omissions.js';
import { withoutSecrets } from './without-secrets.js';

const CODE_CHARACTERS = 50;

/** Where every action is recorded. */
@Injectable()
export class AuditLog {
  constructor(
    private readonly writer: AuditWriter,
    private readonly omissions: Omissions,
    private readonly owners: JobOwners,
  ) {}

  begin(actor: Actor, tool: string, args: unknown, id?: string): AuditEntry {
    return new AuditEntry(this.writer, this.omissions, actor, tool, args, id);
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

  /** Something that a bench did by itself, for a person at its PC, or as a job's step. */
  recordEdgeIntent(
    bench: string,
    { callId, parentId, at, cause, device, serial, tool, risk, arguments: args }: Intent,
  ): void {
    const optional = (text: string): string | undefined =>
      text ? recordedText(withoutSecrets(text)) : undefined;
    this.writer.append({
      id: callId,
      at: notAfterNow(at),
      via: 'edge',
      client: optional(cause),
      ...(parentId && this.owners.of(bench, parentId)),
      parent: parentId || undefined,
      bench,
      device: optional(device),
      serial: optional(serial),
      tool: recordedText(tool),
      risk: optional(risk),
      arguments: withoutSecrets(JSON.stringify(JSON.parse(args))),
    });
  }

  /** How a call ended, by the account of its bench. Nothing in it can spoil the batch that it joins. */
  recordEdgeOutcome(bench: string, { callId, code, text, wire, at, durationMs }: Outcome): void {
    this.writer.append({
      id: callId,
      at: notAfterNow(at),
      bench,
      outcome: recordedText(code, CODE_CHARACTERS),
      duration_ms:
        durationMs >= 0 && Number.isSafeInteger(Math.round(durationMs)) ? roundedMs(durationMs) : undefined,
      detail: recordedText(withoutSecrets(text)),
      wire: wire ? recordedText(withoutSecrets(wire), LIMITS.recordedWireCharacters) : undefined,
      from_edge: true,
    });
  }
}

function notAfterNow(at: number): number {
  return at > 0 ? Math.min(Math.round(at), Date.now()) : Date.now();
}
