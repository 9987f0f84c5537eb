import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { BenchgateError, messageOf } from '#contracts/errors';
import { assertArchiveSize } from './package-contents.js';
import { unpackApp } from './unpack-app.js';

/** The folder with an archive's files. It is named by content, so a new archive never changes a running app. */
export async function unpackedFolderOf(archivePath: string): Promise<string> {
  const hash = await hashOf(archivePath);
  const folder = join(envPaths('benchgate', { suffix: '' }).cache, 'apps', hash);
  if (existsSync(folder)) return folder;

  const candidate = `${folder}.${randomUUID()}`;
  await unpackApp(archivePath, candidate);
  try {
    if ((await hashOf(archivePath)) !== hash) throw new Error('it changed while it was being read');
    await rename(candidate, folder);
  } catch (error) {
    await rm(candidate, { recursive: true, force: true });
    // Another device or edge may have unpacked the same archive meanwhile.
    if (!existsSync(folder)) throw cannotRead(archivePath, error);
  }
  return folder;
}

async function hashOf(path: string): Promise<string> {
  try {
    assertArchiveSize((await stat(path)).size);
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) hash.update(chunk);
    return hash.digest('hex');
  } catch (error) {
    throw cannotRead(path, error);
  }
}

function cannotRead(path: string, error: unknown): BenchgateError {
  if (error instanceof BenchgateError) return error;
  return new BenchgateError('invalid_config', `Cannot read ${path}: ${messageOf(error)}.`);
}
