import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Pool, QueryConfig } from 'pg';
import { BenchgateError } from '#contracts/errors';
import { packagePath } from '#contracts/package-path';

const MIGRATIONS = packagePath('prisma/migrations');
const LONGEST_MIGRATION_MS = 24 * 60 * 60_000;
const MIGRATION_LOCK = 0x6267_0001;

/** Applies the missing migrations in one transaction, under a lock so that replicas can start together. */
export async function migrate(pool: Pool): Promise<void> {
  const known = (await readdir(MIGRATIONS)).sort();
  const client = await pool.connect();
  const slowly = (text: string): Promise<unknown> =>
    client.query({ text, query_timeout: LONGEST_MIGRATION_MS } as QueryConfig);
  try {
    await slowly(`BEGIN; SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    await client.query('CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)');
    const { rows } = await client.query<{ name: string }>('SELECT name FROM migrations');
    const applied = rows.map(({ name }) => name);
    if (applied.some((name) => !known.includes(name))) {
      throw new BenchgateError(
        'invalid_config',
        'The database was upgraded by a newer benchgate. Upgrade this one too.',
      );
    }
    for (const name of known.filter((candidate) => !applied.includes(candidate))) {
      await slowly(await readFile(join(MIGRATIONS, name, 'migration.sql'), 'utf8'));
      await client.query('INSERT INTO migrations VALUES ($1)', [name]);
    }
    await client.query('COMMIT');
  } finally {
    client.release();
  }
}
