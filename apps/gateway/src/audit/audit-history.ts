import { Injectable } from '@nestjs/common';
import { Database } from '../storage/database.js';
import { AuditWriter } from './audit-writer.js';
import { firstIdAt } from './entry-id.js';

export interface HistoryEntry {
  id: string;
  at: string;
  user: string | null;
  token: string | null;
  client: string | null;
  via: string;
  bench: string | null;
  device: string | null;
  serial: string | null;
  tool: string;
  risk: string | null;
  arguments: unknown;
  /** `ok`, an error code, or `pending` while none is known. */
  outcome: string;
  durationMs: number | null;
  detail: string | null;
}

/** The bench's account beats the gateway's, and a later one an earlier. A bench speaks only for its own calls. */
const ENTRIES = `
  audit_rows intent LEFT JOIN LATERAL (
    SELECT outcome, duration_ms, detail, from_edge FROM audit_rows
    WHERE id = intent.id AND outcome IS NOT NULL
      AND (from_edge IS NULL OR (bench = intent.bench AND intent.outcome IS NULL))
    ORDER BY from_edge NULLS LAST, at DESC, position DESC LIMIT 1
  ) ending ON true`;

const COLUMNS = `
  intent.id, intent.at, user_name AS "user", token, client, via, bench, device, serial, tool, risk, arguments,
  coalesce(ending.outcome, 'pending') AS outcome, ending.duration_ms AS "durationMs", ending.detail`;

/** Reads the history, with each intent joined to how it ended. */
@Injectable()
export class AuditHistory {
  constructor(
    private readonly database: Database,
    private readonly writer: AuditWriter,
  ) {}

  /** Newest first. */
  async list({ limit, user }: { limit: number; user?: string }): Promise<HistoryEntry[]> {
    await this.writer.commit();
    const { rows } = await this.database.query<Omit<HistoryEntry, 'at'> & { at: Date; arguments: string }>({
      text: `SELECT ${COLUMNS} FROM ${ENTRIES}
        WHERE tool IS NOT NULL AND ($2::text IS NULL OR user_name = $2) ORDER BY intent.id DESC LIMIT $1`,
      values: [limit, user],
    });
    return rows.map((row) => ({
      ...row,
      at: row.at.toISOString(),
      arguments: JSON.parse(row.arguments) as unknown,
    }));
  }

  /** Those of the calls whose outcome this bench has already reported. */
  async reportedBy(bench: string, callIds: string[]): Promise<Set<string>> {
    await this.writer.commit();
    const { rows } = await this.database.query<{ id: string }>({
      text: 'SELECT id FROM audit_rows WHERE id = ANY($2::uuid[]) AND from_edge AND bench = $1',
      values: [bench, callIds],
    });
    return new Set(rows.map(({ id }) => id));
  }

  /** Calls to a bench's devices, made in a span of time, of which nobody has said how they ended. */
  async openCalls(
    bench: string,
    from: Date,
    to: Date,
  ): Promise<{ id: string; risk: string; told: boolean }[]> {
    await this.writer.commit();
    const { rows } = await this.database.query<{ id: string; risk: string; told: boolean }>({
      text: `SELECT intent.id, risk, ending.outcome IS NOT NULL AS told FROM ${ENTRIES}
        WHERE tool IS NOT NULL AND bench = $1 AND intent.id >= $2 AND intent.id < $3 AND device IS NOT NULL
          AND ending.from_edge IS NULL AND coalesce(ending.outcome, 'outcome_unknown') = 'outcome_unknown'`,
      values: [bench, firstIdAt(from), firstIdAt(to)],
    });
    return rows;
  }
}
