import { existsSync } from 'node:fs';
import { open, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { BenchgateError } from '#contracts/errors';
import type { Content } from '#contracts/hashed-file';
import { VERSION } from '#contracts/version';
import { artifactFolder } from '../artifacts/artifact-files.js';
import { headNames, headsFolder } from '../audit/chain-seals.js';
import { GatewayConfig } from '../config.js';
import { Database } from '../storage/database.js';
import { embeddedFolder } from '../storage/embedded-postgres.js';
import type { Sql } from '../storage/long-transaction.js';
import { appliedMigrations } from '../storage/migrate.js';
import { requireSecret } from '../storage/secret.js';
import { Vault } from '../storage/vault.js';
import { textEntry, writeArchive, type Entry } from './archive.js';
import { FORMAT, MANIFEST, secretCheck, type Manifest } from './manifest.js';
import { findTables, pagesOf, prepareForRows, readRows } from './table-rows.js';

/** Their rows describe running processes, so these come back empty. */
const TRANSIENT_TABLES = ['replicas', 'request_keys', 'sign_in_attempts'];

interface Tally {
  rows: number;
  artifacts: number;
  /** Their files were removed while the backup ran, or were not where this machine looks for them. */
  lostArtifacts: number;
}

export interface BackupSummary extends Tally {
  takenAt: string;
  bytes: number;
  hasSecret: boolean;
}

/** Writes one moment of a gateway's database, with its artifacts, audit heads and secret. It holds up no gateway. */
export async function writeBackup(
  path: string,
  { dataDir, passphrase }: { dataDir: string; passphrase?: string },
): Promise<BackupSummary> {
  const config = new GatewayConfig({ dataDir }, process.env);
  const secret = requireSecret(config);
  if (existsSync(path))
    throw new BenchgateError('conflict', `${path} exists, and a backup replaces no file.`);
  if (!config.settings.DATABASE_URL && !existsSync(embeddedFolder(dataDir))) throw nothingToBackUp();
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await Database.open(config, { asItIs: true }), (held) => held.close());
  if (!('secrets' in (await database.longTransaction(findTables)))) throw nothingToBackUp();
  const installation = await new Vault(config, database).installationId();
  const hasSecret = config.settings.BENCHGATE_SECRET === undefined;

  return await inSnapshot(database, headsFolder(config, installation), async (sql, heads) => {
    const manifest: Manifest = {
      format: FORMAT,
      version: VERSION,
      migrations: await appliedMigrations(sql),
      takenAt: new Date().toISOString(),
      installation,
      secret: hasSecret ? secret : undefined,
      secretCheck: secretCheck(secret),
      grpcPort: await readFile(join(dataDir, 'grpc-port'), 'utf8').catch(() => undefined),
      tables: await findTables(sql),
    };
    const tally = { rows: 0, artifacts: 0, lostArtifacts: 0 };
    async function* entries(): AsyncGenerator<Entry> {
      yield textEntry(MANIFEST, JSON.stringify(manifest));
      yield* heads;
      yield* tableEntries(sql, Object.keys(manifest.tables), tally);
      yield* artifactEntries(sql, artifactFolder(config.settings), tally);
    }
    await writeArchive(path, entries(), passphrase);
    return { takenAt: manifest.takenAt, bytes: (await stat(path)).size, hasSecret, ...tally };
  });
}

/**
 * The heads are read first, so none is ahead of the snapshot. They are copied and never signed anew, so rows that
 * were deleted before the backup still show as deleted after a restore.
 */
async function inSnapshot<T>(
  database: Database,
  folder: string,
  work: (sql: Sql, heads: Entry[]) => Promise<T>,
): Promise<T> {
  if (!existsSync(folder)) {
    throw new BenchgateError(
      'invalid_config',
      `The audit history's heads are not in ${folder}. Give the gateway's own --data-dir and BENCHGATE_AUDIT_HEADS_DIR.`,
    );
  }
  for (;;) {
    const heads: Entry[] = [];
    for (const name of await headNames(folder))
      heads.push(textEntry(`heads/${name}`, await readFile(join(folder, name), 'utf8')));
    const done = await database.longTransaction(async (sql) => {
      await sql('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SELECT 1');
      await prepareForRows(sql);
      // A gateway that has started in between has a chain in the snapshot, and no head here.
      return (await headNames(folder)).length === heads.length && { result: await work(sql, heads) };
    });
    if (done) return done.result;
  }
}

async function* tableEntries(sql: Sql, tables: string[], tally: Tally): AsyncGenerator<Entry> {
  let page = 0;
  for (const table of tables.filter((name) => !TRANSIENT_TABLES.includes(name))) {
    for await (const rows of readRows(sql, table)) {
      tally.rows += rows.length;
      yield textEntry(`tables/${table}.${++page}.json`, JSON.stringify(rows));
    }
  }
}

async function* artifactEntries(sql: Sql, folder: string, tally: Tally): AsyncGenerator<Entry> {
  const stored = 'SELECT sha256, max(bytes) AS bytes FROM artifacts WHERE stored GROUP BY sha256';
  for await (const page of pagesOf<Content>(sql, stored)) {
    for (const { sha256, bytes } of page) {
      await using file = await open(join(folder, sha256)).catch(unlessMissing);
      if (file && (await file.stat()).size >= bytes) {
        tally.artifacts += 1;
        // One that is still growing is cut where the snapshot has it.
        const chunks = bytes > 0 ? file.createReadStream({ end: bytes - 1 }) : [];
        yield { name: `artifacts/${sha256}`, bytes, chunks };
      } else {
        tally.lostArtifacts += 1;
        yield textEntry(`lost-artifacts/${sha256}`, '');
      }
    }
  }
}

function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
}

function nothingToBackUp(): BenchgateError {
  return new BenchgateError(
    'invalid_config',
    "No gateway has run on this database. Give the gateway's own --data-dir, and its DATABASE_URL if it has one.",
  );
}
