import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from '../storage/database.js';
import { AuditHistory } from './audit-history.js';
import type { HistoryEntry, HistoryFilter } from './history-entry.js';

const POLL_MS = 150;
const ROWS_PER_POLL = 2000;

const ENDS = `
  SELECT id AS chain, coalesce((SELECT max(position) FROM audit_rows WHERE chain = audit_chains.id), 0)::float8 AS position
  FROM audit_chains`;

/** Follows the history as every replica writes it. */
@Injectable()
export class AuditTail {
  constructor(
    private readonly database: Database,
    private readonly history: AuditHistory,
  ) {}

  /**
   * Yields what is new, often nothing, without end. An entry comes again when its outcome changes. It goes by
   * positions in the chains, which unlike times cannot be committed out of order.
   */
  async *follow(filter: HistoryFilter): AsyncGenerator<HistoryEntry[]> {
    const seen = await this.ends();
    const shown = new LRUCache<string, string>({ max: 10 * ROWS_PER_POLL });
    for (;;) {
      yield [];
      await sleep(POLL_MS);
      for (const [chain, end] of await this.ends()) {
        for (let from = seen.get(chain) ?? 0; from < end; from += ROWS_PER_POLL) {
          const touched = await this.idsBetween(chain, from, Math.min(from + ROWS_PER_POLL, end));
          const ids = filter.ids?.filter((id) => touched.includes(id)) ?? touched;
          for await (const entries of this.history.pages({ ...filter, ids })) {
            const news = entries.filter(({ id, outcome }) => shown.get(id) !== outcome);
            for (const { id, outcome } of news) shown.set(id, outcome);
            yield news;
          }
        }
        seen.set(chain, end);
      }
    }
  }

  private async ends(): Promise<Map<number, number>> {
    const { rows } = await this.database.query<{ chain: number; position: number }>({ text: ENDS });
    return new Map(rows.map(({ chain, position }) => [chain, position]));
  }

  private async idsBetween(chain: number, from: number, to: number): Promise<string[]> {
    const { rows } = await this.database.query<{ id: string }>({
      text: 'SELECT DISTINCT id FROM audit_rows WHERE chain = $1 AND position > $2 AND position <= $3',
      values: [chain, from, to],
    });
    return rows.map(({ id }) => id);
  }
}
