import type { Pool, QueryConfig } from 'pg';

const LONGEST_STATEMENT_MS = 24 * 60 * 60_000;

export type Sql = <Row = unknown>(text: string, values?: unknown[]) => Promise<Row[]>;

/** For migrations, backups and restores, whose statements take longer than a call may wait. */
export async function longTransaction<T>(pool: Pool, work: (sql: Sql) => Promise<T>): Promise<T> {
  const client = await pool.connect();
  const sql: Sql = async <Row>(text: string, values?: unknown[]) =>
    (await client.query({ text, values, query_timeout: LONGEST_STATEMENT_MS } as QueryConfig)).rows as Row[];
  try {
    // Whatever the server's default: one that has waited for a lock must see what its holder did.
    await sql('BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0');
    const result = await work(sql);
    await sql('COMMIT');
    return result;
  } catch (error) {
    await sql('ROLLBACK').catch(() => undefined);
    throw error;
  } finally {
    client.release();
  }
}
