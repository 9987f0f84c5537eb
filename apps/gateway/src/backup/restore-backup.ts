import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { BenchgateError } from '#contracts/errors';
import { artifactFolder } from '../artifacts/artifact-files.js';
import { ChainSeals, headsFolder } from '../audit/chain-seals.js';
import { GatewayConfig } from '../config.js';
import { Database } from '../storage/database.js';
import type { Sql } from '../storage/long-transaction.js';
import { lockSchema, migrate } from '../storage/migrate.js';
import { findSecret, secretPath, storeSecret } from '../storage/secret.js';
import { Vault } from '../storage/vault.js';
import { isEncrypted, readArchive, type Entry } from './archive.js';
import { checkBackup } from './check-backup.js';
import { endThePast, type Review } from './end-the-past.js';
import { ENTRY_NAME, secretCheck, type Manifest } from './manifest.js';
import { recordGap } from './record-gap.js';
import { RestoredFiles } from './restored-files.js';
import { findTables, insertRows, loadingRows, prepareForRows } from './table-rows.js';

export interface RestoreSummary {
  takenAt: string;
  review: Review;
  /** Where the audit heads that this machine had are now. */
  earlierHeads?: string;
}

/** Fills an empty database in one transaction, whose commit is the last step. */
export async function restoreBackup(
  path: string,
  { dataDir, askPassphrase }: { dataDir: string; askPassphrase: () => Promise<string> },
): Promise<RestoreSummary> {
  const config = new GatewayConfig({ dataDir }, process.env);
  const passphrase = (await isEncrypted(path)) ? await askPassphrase() : undefined;
  const manifest = await checkBackup(path, passphrase);
  const secret = secretFor(manifest, config);

  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  await using opened = new AsyncDisposableStack();
  const database = opened.adopt(await Database.open(config, { asItIs: true }), (held) => held.close());
  return await database.longTransaction(async (sql) => {
    await prepareForRows(sql);
    await createTables(sql, manifest);
    await using files = new RestoredFiles({
      heads: headsFolder(config, manifest.installation),
      artifacts: artifactFolder(config.settings),
    });
    await files.begin();
    await loadingRows(sql, Object.keys(manifest.tables), async () => {
      for await (const entry of readArchive(path, passphrase)) await load(entry, sql, files);
    });
    await migrate(sql);
    const review = await endThePast(sql);

    if (findSecret(config) === undefined) {
      storeSecret(config, secret);
      files.removeUnlessKept(secretPath(config));
    }
    const portFile = join(dataDir, 'grpc-port');
    if (manifest.grpcPort && !existsSync(portFile)) {
      files.removeUnlessKept(portFile);
      await writeFile(portFile, manifest.grpcPort);
    }
    const seals = new ChainSeals(config, new Vault(config, database));
    await files.add('heads', `${randomUUID()}.jwt`, await recordGap(sql, seals, manifest.takenAt));
    const placed = await files.putInPlace();
    // A commit whose answer is lost may have happened. If it has not, these files do not hinder another try.
    files.keep();
    return { takenAt: manifest.takenAt, review, ...placed };
  });
}

function secretFor(manifest: Manifest, config: GatewayConfig): string {
  const secret = findSecret(config) ?? manifest.secret;
  if (secret === undefined) {
    throw new BenchgateError(
      'invalid_config',
      "The backup does not hold the gateway's secret. Set BENCHGATE_SECRET as it was when the backup was taken.",
    );
  }
  if (secretCheck(secret) === manifest.secretCheck) return secret;
  throw new BenchgateError(
    'invalid_config',
    config.settings.BENCHGATE_SECRET
      ? "BENCHGATE_SECRET is not the secret that sealed the backup's keys."
      : `${secretPath(config)} is another gateway's secret. Restore into a new --data-dir.`,
  );
}

/** As the backup's version had them. */
async function createTables(sql: Sql, { migrations, tables, version }: Manifest): Promise<void> {
  await lockSchema(sql);
  if (Object.keys(await findTables(sql)).length > 0) {
    throw new BenchgateError(
      'conflict',
      'The database is not empty, so nothing was changed. Restore into a new database, or for the embedded one a new --data-dir, before any gateway starts on it.',
    );
  }
  await migrate(sql, migrations);
  const made = await findTables(sql);
  const [odd] =
    Object.entries(tables).find(([name, columns]) => !isDeepStrictEqual(made[name], columns)) ?? [];
  if (odd !== undefined) {
    throw new BenchgateError(
      'invalid_config',
      `The backup's table ${odd} is not one that benchgate ${version} makes, so nothing was changed.`,
    );
  }
}

async function load({ name: path, chunks }: Entry, sql: Sql, files: RestoredFiles): Promise<void> {
  const { sort, name = '' } = ENTRY_NAME.exec(path)?.groups ?? {};
  if (sort === 'tables') await insertRows(sql, name.replace(/\..*/, ''), await text(Readable.from(chunks)));
  else if (sort === 'lost-artifacts') await sql('DELETE FROM artifacts WHERE sha256 = $1 AND stored', [name]);
  else if (sort === 'heads' || sort === 'artifacts') await files.add(sort, name, chunks);
}
