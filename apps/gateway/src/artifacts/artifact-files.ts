import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { constants, glob, open, opendir, rename, rm, stat, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { assertArtifactSize, writeHashed, type Content } from '#contracts/hashed-file';
import { TRANSFER_CHUNK_BYTES } from '#contracts/link';
import { noteSpent } from '#contracts/spent-buffers';
import { GatewayConfig } from '../config.js';

/** The audit history may be on the same disk. */
const DISK_RESERVE_BYTES = 200e6;
const DRAFT_ABANDONED_MS = 60 * 60_000;

/** With its id, this stands in for the hash of an artifact that is still being written. */
export const GROWING = 'growing-';

export interface Draft extends Content, AsyncDisposable {
  /** Puts it in place under its hash. Without this, disposing removes it. */
  keep(): Promise<void>;
}

export function artifactFolder(settings: GatewayConfig['settings']): string {
  return settings.BENCHGATE_ARTIFACT_DIR ?? join(settings.dataDir, 'artifacts');
}

/** Artifacts' bytes: one file for each hash, within a quota. */
@Injectable()
export class ArtifactFiles {
  /** Counted now and then from the database, and kept up in between. */
  storedBytes = 0;
  private arrivingBytes = 0;
  private readonly folder: string;
  private readonly drafts: string;
  private readonly quota: number;

  constructor({ settings }: GatewayConfig) {
    this.folder = artifactFolder(settings);
    this.drafts = join(this.folder, 'arriving');
    this.quota = settings.BENCHGATE_ARTIFACT_GB * 1e9;
    mkdirSync(this.drafts, { recursive: true, mode: 0o700 });
  }

  get isHalfFull(): boolean {
    return this.storedBytes > this.quota / 2;
  }

  /** Why that many more bytes do not fit, if they do not. */
  async lackOfRoom(bytes: number): Promise<string | undefined> {
    const { bavail, bsize } = await statfs(this.folder);
    const advice = '"benchgate artifact remove" frees some.';
    if (bavail * bsize - bytes < DISK_RESERVE_BYTES) return `The gateway's disk has no room. ${advice}`;
    if (this.storedBytes + bytes <= this.quota) return undefined;
    return `The gateway has no room within its ${this.quota / 1e9} GB for artifacts (BENCHGATE_ARTIFACT_GB). ${advice}`;
  }

  /** Resolves once the bytes are on disk. Room is set aside for `bytes`, and there must be just that many. */
  async receive(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>, bytes: number): Promise<Draft> {
    assertArtifactSize(bytes);
    const path = join(this.drafts, randomUUID());
    await using cleanUp = new AsyncDisposableStack();
    this.arrivingBytes += bytes;
    cleanUp.defer(() => rm(path, { force: true }).finally(() => (this.arrivingBytes -= bytes)));
    const lack = await this.lackOfRoom(this.arrivingBytes);
    if (lack) throw new BenchgateError('limit_exceeded', lack);
    const content = await writeHashed(path, exactly(bytes, chunks), { flush: true });
    const keep = async (): Promise<void> => {
      if (!(await this.has(content.sha256))) this.storedBytes += bytes;
      await rename(path, this.pathOf(content.sha256));
    };
    return Object.assign(cleanUp.move(), content, { keep });
  }

  /** Writes on from the end of a growing artifact's content. */
  async extend({ sha256, bytes }: Content, data: Buffer): Promise<void> {
    assertArtifactSize(bytes + data.length);
    const lack = await this.lackOfRoom(data.length);
    if (lack) throw new BenchgateError('limit_exceeded', lack);
    await using file = await open(this.pathOf(sha256), constants.O_CREAT | constants.O_WRONLY, 0o600);
    await file.write(data, { position: bytes });
    await file.datasync();
    this.storedBytes += data.length;
  }

  async growingNames(): Promise<string[]> {
    return Array.fromAsync(glob(`${GROWING}*`, { cwd: this.folder }));
  }

  /** Every chunk but the last has `chunkBytes`, and starts its own buffer. */
  async *read(
    { sha256, bytes }: Content,
    from = 0,
    until = bytes,
    chunkBytes = TRANSFER_CHUNK_BYTES,
  ): AsyncGenerator<Buffer> {
    await using file = await open(this.pathOf(sha256));
    for (let position = from; position < until; position += chunkBytes) {
      const chunk = Buffer.allocUnsafeSlow(Math.min(chunkBytes, until - position));
      const { bytesRead } = await file.read(chunk, { position });
      if (bytesRead < chunk.length) throw new Error(`The file of artifact ${sha256} has been cut short`);
      yield chunk;
      noteSpent(chunk);
    }
  }

  has(sha256: string): Promise<boolean> {
    return stat(this.pathOf(sha256)).then(Boolean, () => false);
  }

  async remove({ sha256, bytes }: Content): Promise<void> {
    if (await this.has(sha256)) this.storedBytes -= bytes;
    await rm(this.pathOf(sha256), { force: true });
  }

  /** Those of a gateway that was killed. Another replica's are younger. */
  async removeAbandonedDrafts(): Promise<void> {
    for await (const { name } of await opendir(this.drafts)) {
      const found = await stat(join(this.drafts, name)).catch(() => undefined);
      if (found && Date.now() - found.mtimeMs > DRAFT_ABANDONED_MS)
        await rm(join(this.drafts, name), { force: true });
    }
  }

  pathOf(sha256: string): string {
    return join(this.folder, sha256);
  }
}

async function* exactly(
  bytes: number,
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let left = bytes;
  for await (const chunk of chunks) {
    if ((left -= chunk.length) < 0) break;
    yield chunk;
  }
  if (left !== 0)
    throw new BenchgateError('invalid_request', `The data is not the ${bytes} bytes that it was said to be.`);
}
