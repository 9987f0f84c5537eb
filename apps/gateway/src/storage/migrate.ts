import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BenchgateError } from '#contracts/errors';
import { packagePath } from '#contracts/package-path';
import type { Sql } from './long-transaction.js';

const FOLDER = packagePath('prisma/migrations');
const MIGRATION_LOCK = 0x6267_0001;

export const MIGRATIONS = readdirSync(FOLDER).sort();

/** Until the transaction ends, so that replicas can start together. */
export async function lockSchema(sql: Sql): Promise<void> {
  await sql(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
}

export async function appliedMigrations(sql: Sql): Promise<string[]> {
  return (await sql<{ name: string }>('SELECT name FROM migrations ORDER BY name')).map(({ name }) => name);
}

/** Applies those that are missing. */
export async function migrate(sql: Sql, wanted = MIGRATIONS): Promise<void> {
  await lockSchema(sql);
  await sql('CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)');
  const applied = await appliedMigrations(sql);
  if (applied.some((name) => !wanted.includes(name))) {
    throw new BenchgateError(
      'invalid_config',
      'The database was upgraded by a newer benchgate. Upgrade this one too.',
    );
  }
  for (const name of wanted.filter((candidate) => !applied.includes(candidate))) {
    await sql(await readFile(join(FOLDER, name, 'migration.sql'), 'utf8'));
    await sql('INSERT INTO migrations VALUES ($1)', [name]);
  }
}
