import { json } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import { BenchgateError, messageOf } from '#contracts/errors';
import { VERSION } from '#contracts/version';
import { MIGRATIONS } from '../storage/migrate.js';
import { readArchive } from './archive.js';
import { ENTRY_NAME, FORMAT, MANIFEST, manifestSchema, versionSchema, type Manifest } from './manifest.js';

/** Reads the whole file, and resolves only if it is undamaged and this version can restore it. */
export async function checkBackup(path: string, passphrase?: string): Promise<Manifest> {
  let manifest: Manifest | undefined;
  try {
    for await (const { name, chunks } of readArchive(path, passphrase)) {
      if (!manifest && name === MANIFEST) manifest = readManifest(await json(Readable.from(chunks)));
      else if (!manifest || !ENTRY_NAME.test(name)) throw new Error(`it holds ${JSON.stringify(name)}`);
    }
    if (!manifest) throw new Error('it is empty');
    return manifest;
  } catch (error) {
    if (error instanceof BenchgateError) throw error;
    throw new BenchgateError(
      'invalid_arguments',
      `${path} is cut short, damaged or no backup (${messageOf(error)}). Nothing was changed.`,
    );
  }
}

function readManifest(stored: unknown): Manifest {
  const { format, version, migrations } = versionSchema.parse(stored);
  if (format > FORMAT || isNewer(version) || migrations.some((name) => !MIGRATIONS.includes(name))) {
    throw new BenchgateError(
      'invalid_config',
      `The backup is from a newer benchgate (${version}) than this one (${VERSION}). Upgrade, then restore it.`,
    );
  }
  return manifestSchema.parse(stored);
}

function isNewer(version: string): boolean {
  const release = (text: string): string => text.replace(/[-+].*/, '');
  return release(version).localeCompare(release(VERSION), 'en', { numeric: true }) > 0;
}
