import { createReadStream } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { ArtifactReference } from '#contracts/artifacts';
import { BenchgateError, messageOf } from '#contracts/errors';
import { api } from './api.js';

/** Throws unless it is a file that can be read. */
export async function sizeOf(path: string): Promise<number> {
  try {
    await access(path, constants.R_OK);
    const found = await stat(path);
    if (found.isFile()) return found.size;
    throw new Error('it is not a file');
  } catch (error) {
    throw new BenchgateError('invalid_arguments', `Cannot read ${path}: ${messageOf(error)}.`);
  }
}

export async function uploadFile(
  path: string,
  { token, ...description }: { token?: string; format?: string } = {},
): Promise<ArtifactReference> {
  const upload = { bytes: await sizeOf(path), chunks: createReadStream(path, { highWaterMark: 2 ** 20 }) };
  return api('POST', '/artifacts', { name: basename(path).slice(-200), ...description }, { token, upload });
}
