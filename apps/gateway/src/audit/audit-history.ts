import { Injectable } from '@nestjs/common';
import { Database } from '../storage/database.js';
import { AuditWriter } from './audit-writer.js';
import { BYTES_PER_PAGE, withinPageBytes } from './page-size.js';
import { conditionsOf, type HistoryEntry, type HistoryFilter } from './history-entry.js';
import { firstIdAt } from '#contracts/entry-id';

const ENTRIES_PER_PAGE = 2000;

/** The bench's account beats the gateway's, and a later one an earlier. A bench speaks only for its own calls. */
const ENTRIES = `
  audit_rows intent LEFT JOIN LATERAL (
    SELECT outcome, duration_ms, detail, wire, from_edge FROM audit_rows
    WHERE id = intent.id AND outcome IS NOT NULL
      AND (from_edge IS NULL OR (bench = intent.bench AND intent.outcome IS NULL))
    ORDER BY from_edge NULLS LAST, at DESC, position DESC LIMIT 1
  ) ending ON true`;

const COLUMNS = `
  intent.id, intent.at, user_name AS "user", token, client, via, bench, device, serial, tool, risk, arguments, confirmation, parent,
  coalesce(ending.outcome, 'pending') AS outcome, ending.duration_ms AS "durationMs", ending.detail, ending.wire`;

/** Reads the history, with each intent joined to how it ended. */
@Injectable()
export class AuditHistory {
  constructor(
    private readonly database: Database,
    private readonly writer: AuditWriter,
  ) {}

  /** One page. `next` is the id to go on from, if there may be more. */
  async page(
    filter: HistoryFilter,
    limit: number,
    order: 'ASC' | 'DESC' = 'DESC',
  ): Promise<{ entries: HistoryEntry[]; next?: string }> {
    await this.writer.commit();
    const { sql, values } = conditionsOf(filter, order);
    const query = `SELECT ${COLUMNS} FROM ${ENTRIES} WHERE tool IS NOT NULL ${sql} ORDER BY intent.id ${order} LIMIT ${limit}`;
    const { rows } = await this.database.query<HistoryEntry & { arguments: string; page_bytes?: number }>({
      text: withinPageBytes(query, `id ${order}`),
      values,
    });
    const last = rows.at(-1);
    const next = rows.length === limit || Number(last?.page_bytes) >= BYTES_PER_PAGE ? last?.id : undefined;
    for (const row of rows) delete row.page_bytes;
    // A replica that was frozen may store a bench's report after another has.
    const distinct = rows.filter(({ id }, index) => id !== rows[index - 1]?.id);
    return {
      entries: distinct.map((row) => ({ ...row, arguments: JSON.parse(row.arguments) as unknown })),
      next,
    };
  }

  /** Everything that fits up to now, oldest first. */
  async *pages(filter: HistoryFilter): AsyncGenerator<HistoryEntry[]> {
    const until = filter.until ?? new Date(Date.now() + 1);
    let after: string | undefined;
    do {
      const { entries, next } = await this.page({ ...filter, until, after }, ENTRIES_PER_PAGE, 'ASC');
      yield entries;
      after = next;
    } while (after);
  }

  /** Those of the calls whose intent, and whose outcome, this bench has already reported. */
  async reportedBy(
    bench: string,
    callIds: string[],
  ): Promise<{ intents: Set<string>; outcomes: Set<string> }> {
    await this.writer.commit();
    const { rows } = await this.database.query<{ id: string; from_edge: boolean | null }>({
      text: "SELECT id, from_edge FROM audit_rows WHERE id = ANY($2::uuid[]) AND (from_edge OR via = 'edge' OR parent IS NOT NULL) AND bench = $1",
      values: [bench, callIds],
    });
    const idsOf = (fromEdge: true | null): Set<string> =>
      new Set(rows.filter((row) => row.from_edge === fromEdge).map(({ id }) => id));
    return { intents: idsOf(null), outcomes: idsOf(true) };
  }

  /** Calls to a bench's devices, made in a span of time, of which nobody has said how they ended. */
  async openCalls(
    bench: string,
    from: Date,
    beforeId: string,
  ): Promise<{ id: string; risk: string; told: boolean }[]> {
    await this.writer.commit();
    const { rows } = await this.database.query<{ id: string; risk: string; told: boolean }>({
      text: `SELECT intent.id, risk, ending.outcome IS NOT NULL AS told FROM ${ENTRIES}
        WHERE tool IS NOT NULL AND bench = $1 AND intent.id >= $2 AND intent.id < $3 AND risk IS NOT NULL AND via <> 'edge' AND parent IS NULL
          AND ending.from_edge IS NULL AND coalesce(ending.outcome, 'outcome_unknown') = 'outcome_unknown'`,
      values: [bench, firstIdAt(from), beforeId],
    });
    return rows;
  }
}
