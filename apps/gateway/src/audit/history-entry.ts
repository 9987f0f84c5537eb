import { z } from 'zod';
import { firstIdAt } from '#contracts/entry-id';

const SAME_NAME = ['user', 'token', 'via', 'bench', 'tool', 'risk'] as const;

const text = z.string().nullable();

export const historyEntrySchema = z.object({
  id: z.string(),
  at: z.date(),
  user: text,
  token: text,
  client: text,
  via: z.string(),
  bench: text,
  device: text,
  serial: text,
  tool: z.string(),
  risk: text,
  arguments: z.unknown(),
  confirmation: text,
  parent: text.describe('The job that made this call.'),
  outcome: z.string().describe('`ok`, an error code, or `pending` while none is known.'),
  durationMs: z.number().nullable(),
  detail: text,
  wire: text.describe('What an instrument was sent (`>`) and what it replied (`<`).'),
});

export type HistoryEntry = z.output<typeof historyEntrySchema>;

export interface HistoryFilter {
  ids?: string[];
  user?: string;
  token?: string;
  via?: string;
  bench?: string;
  tool?: string;
  risk?: string;
  /** A job's id, or `none` to leave all steps out. */
  parent?: string;
  /** `ok`, `pending`, an error code, or `failed` for any of those. */
  outcome?: string;
  since?: Date;
  until?: Date;
  /** Entry ids, for paging. */
  before?: string;
  after?: string;
}

/** The filter as SQL over `intent` and `ending`. Each condition starts with AND. */
export function conditionsOf(filter: HistoryFilter, order = 'DESC'): { sql: string; values: unknown[] } {
  const { outcome, since, until } = filter;
  const conditions: [value: unknown, sql: string][] = [
    [filter.ids, 'AND intent.id = ANY(?::uuid[])'],
    [filter.user, 'AND user_name = ?'],
    [filter.token, 'AND token = ?'],
    [filter.via, 'AND via = ?'],
    [filter.bench, 'AND bench = ?'],
    [filter.tool, 'AND tool = ?'],
    [filter.risk, 'AND risk = ?'],
    [filter.parent, filter.parent === 'none' ? "AND coalesce(parent, 'none') = ?" : 'AND parent = ?'],
    [filter.before, 'AND intent.id < ?'],
    [filter.after, 'AND intent.id > ?'],
    [since && firstIdAt(since), 'AND intent.id >= ?'],
    [until && firstIdAt(until), 'AND intent.id < ?'],
    outcomeCondition(outcome, order),
  ];
  const given = conditions.filter(([value]) => value !== undefined);
  return {
    sql: given.map(([, sql], index) => sql.replaceAll('?', () => `$${index + 1}`)).join(' '),
    values: given.map(([value]) => value),
  };
}

/** The same for an entry in memory, but for the times and the paging. */
export function fitsFilter(entry: HistoryEntry, filter: HistoryFilter): boolean {
  const { ids, parent, outcome = entry.outcome } = filter;
  return (
    SAME_NAME.every((key) => (filter[key] ?? entry[key]) === entry[key]) &&
    (ids?.includes(entry.id) ?? true) &&
    (parent === undefined || parent === (entry.parent ?? 'none')) &&
    (outcome === 'failed' ? !['ok', 'pending'].includes(entry.outcome) : outcome === entry.outcome)
  );
}

function outcomeCondition(outcome: string | undefined, order: string): [value: unknown, sql: string] {
  if (outcome === 'ok' || outcome === 'pending')
    return [outcome, "AND coalesce(ending.outcome, 'pending') = ?"];
  // The subqueries say nothing new, but let Postgres walk an index of failures in order, and stop at a full page.
  const failures = "FROM audit_rows WHERE outcome <> 'ok'";
  return outcome === 'failed'
    ? ['ok', `AND ending.outcome <> ? AND intent.id IN (SELECT id ${failures})`]
    : [
        outcome,
        `AND ending.outcome = ? AND intent.id IN (SELECT DISTINCT id ${failures} AND outcome = ? ORDER BY id ${order})`,
      ];
}
