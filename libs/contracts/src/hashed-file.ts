import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { BenchgateError } from './errors.js';
import { LIMITS } from './limits.js';
import { noteSpent } from './spent-buffers.js';

/** One long flush would hold up the commits of a database on the same disk, and with them every call. */
const FLUSH_EVERY_BYTES = 8 * 2 ** 20;

export interface Content {
  sha256: string;
  bytes: number;
}

/** Each chunk is written before the next is asked for, so its maker may use one buffer throughout. */
export async function writeHashed(
  path: string,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  { flush } = { flush: false },
): Promise<Content> {
  await using file = await open(path, 'wx', 0o600);
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of chunks) {
    assertArtifactSize((bytes += chunk.length));
    const written = file.appendFile(chunk);
    hash.update(chunk);
    await written;
    noteSpent(chunk);
    if (flush && bytes % FLUSH_EVERY_BYTES < chunk.length) await file.datasync();
  }
  if (flush) await file.datasync();
  return { sha256: hash.digest('hex'), bytes };
}

export function assertArtifactSize(bytes: number): void {
  if (bytes > LIMITS.artifactBytes)
    throw new BenchgateError('limit_exceeded', `An artifact has at most ${LIMITS.artifactBytes} bytes.`);
}
