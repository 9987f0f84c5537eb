import { toBenchgateError, type BenchgateError } from '#contracts/errors';
import { recordedText } from '#contracts/recorded-text';
import { log } from '../log.js';
import type { AuditRow } from './audit-row.js';
import { auditUnavailable, type AuditWriter } from './audit-writer.js';

import { nextEntryId } from '#contracts/entry-id';

import { RepeatableRefusal, type Omissions } from './omissions.js';
import { withoutSecrets } from './without-secrets.js';

const NAME_CHARACTERS = 200;

export const WAYS_IN = ['mcp', 'rest', 'cli', 'dashboard', 'shell', 'gateway', 'edge'] as const;

/** Who acted. Things that the gateway or an edge does by itself have only a `via`. */
export interface Actor {
  user?: { name: string };
  credential?: { id: string };
  client?: string;
  via: (typeof WAYS_IN)[number];
}

export interface Subject {
  bench: string;
  device?: string;
  serial?: string;
  risk?: string;
}

/** One action's place in the history: an intent and later an outcome, or one row if it is refused. */
export class AuditEntry {
  readonly id: string;
  readonly at = Date.now();
  readonly intent: AuditRow;
  private readonly startedAt = performance.now();
  private appended = false;

  constructor(
    private readonly writer: AuditWriter,
    private readonly omissions: Omissions,
    actor: Actor,
    tool: string,
    args: unknown,
    id?: string,
  ) {
    const { at } = this;
    this.id = id ?? nextEntryId(at);
    this.intent = {
      id: this.id,
      at,
      user_name: actor.user?.name,
      token: actor.credential?.id,
      client: actor.client && name(actor.client),
      via: actor.via,
      tool: name(tool),
    };
    this.setArguments(args);
  }

  get elapsedMs(): number {
    return performance.now() - this.startedAt;
  }

  /** For a call that turns out to mean this one. */
  standsFor(tool: string, args: unknown): void {
    this.intent.tool = name(tool);
    this.setArguments(args);
  }

  /** They are kept as JSON text, in which a NUL or a lone surrogate is an escape. */
  setArguments(args: unknown): void {
    this.intent.arguments = withoutSecrets(JSON.stringify(args));
  }

  about({ bench, device, serial, risk }: Subject): void {
    this.intent.bench = name(bench);
    this.intent.device = device;
    this.intent.serial = serial && name(serial);
    this.intent.risk = risk;
  }

  /** For a sign-in, whose user is not known at first. */
  by(userName: string): void {
    this.intent.user_name = userName;
  }

  confirmedBy(confirmationId: string | undefined): void {
    this.intent.confirmation = confirmationId;
  }

  /** The action may begin only once this has resolved (P2). */
  commitIntent(): Promise<void> {
    if (this.writer.full) throw auditUnavailable();
    this.appendIntent();
    return this.writer.commit();
  }

  /** Without a commit, for Stop alone, which waits for nothing (P9). The bench's own journal records what it then does. */
  appendIntent(): void {
    if (this.writer.full) return;
    this.appended = true;
    this.writer.append(this.intent);
  }

  end(outcome: string, detail?: string): void {
    const ending = {
      outcome,
      duration_ms: roundedMs(this.elapsedMs),
      detail: detail && recordedText(withoutSecrets(detail)),
    };
    if (this.appended)
      this.writer.append({ id: this.id, at: Date.now(), bench: this.intent.bench, ...ending });
    else if (this.writer.full) this.omissions.countLost();
    else this.writer.append({ ...this.intent, ...ending });
  }

  /** Records a refusal or failure, on disk if the database is there, and gives it back to be thrown. */
  async fail(thrown: unknown): Promise<BenchgateError> {
    const error = toBenchgateError(thrown);
    if (error !== thrown) log.error({ callId: this.id, err: thrown }, 'A call failed unexpectedly');
    if (error instanceof RepeatableRefusal && this.omissions.countRepeat(error, this.intent)) return error;
    this.end(error.code, error.message);
    if (error.code !== 'unavailable') await this.writer.commit().catch(() => undefined);
    return error;
  }
}

function name(text: string): string {
  return recordedText(withoutSecrets(text), NAME_CHARACTERS);
}

export function roundedMs(milliseconds: number): number {
  return Math.round(milliseconds * 100) / 100;
}
