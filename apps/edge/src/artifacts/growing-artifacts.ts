import { createHash } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  createReadStream,
  existsSync,
  fdatasync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { ArtifactReference } from '#contracts/artifacts';
import { nextEntryId } from '#contracts/entry-id';
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { AnnounceRequest } from '#contracts/link';
import type { Logger } from '#contracts/log';
import type { ArtifactParts } from './call-artifacts.js';

const SHARE_EVERY_MS = 250;
/** More than the longest row. */
const SHARED_AT_ONCE = 4 * LIMITS.requestBytes;
const RECORDS = { name: 'records', format: 'rows' };
const LINE_END = 0x0a;

/** Artifacts that jobs are still adding rows to. Those that a crash has left become whole at the next start. */
export class GrowingArtifacts {
  constructor(
    private readonly folder: string,
    private readonly parts: ArtifactParts,
    log: Logger,
  ) {
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder).filter((each) => each.endsWith('.json')))
      this.recover(join(folder, name)).catch((error: unknown) =>
        log.error({ err: error }, `Cannot recover ${name}`),
      );
  }

  begin(callId: string): GrowingArtifact {
    this.parts.spool.assertRoom();
    const id = nextEntryId(Math.floor(this.parts.clock.now()));
    const artifact = AnnounceRequest.create({ id, callId, description: JSON.stringify(RECORDS) });
    const notePath = join(this.folder, `${id}.json`);
    return onDisk(() => {
      writeFileSync(notePath, JSON.stringify(artifact), { flush: true });
      return new GrowingArtifact(artifact, notePath, this.parts);
    });
  }

  private async recover(notePath: string): Promise<void> {
    if (!existsSync(rowsPathOf(notePath))) return rmSync(notePath);
    await seal(JSON.parse(readFileSync(notePath, 'utf8')) as AnnounceRequest, notePath, this.parts);
  }
}

/** A row is in the file at once. The gateway is shown what there is as it can be, and gets all of it in the end. */
export class GrowingArtifact {
  private readonly descriptor: number;
  private readonly finishing = new AbortController();
  private readonly sharing: Promise<void>;
  private bytes = 0;

  constructor(
    private readonly artifact: AnnounceRequest,
    private readonly notePath: string,
    private readonly parts: ArtifactParts,
  ) {
    this.descriptor = openSync(rowsPathOf(notePath), 'a+', 0o600);
    this.sharing = this.keepSharing();
  }

  append(line: string): void {
    onDisk(() => appendFileSync(this.descriptor, line));
    this.bytes += Buffer.byteLength(line);
  }

  async finish(): Promise<ArtifactReference> {
    this.finishing.abort();
    await this.sharing;
    await promisify(fdatasync)(this.descriptor).finally(() => closeSync(this.descriptor));
    return seal(this.artifact, this.notePath, this.parts);
  }

  private async keepSharing(): Promise<void> {
    const { signal } = this.finishing;
    for (let shared = 0; await sleep(SHARE_EVERY_MS, true, { signal }).catch(() => false);)
      if (shared < this.bytes) shared = await this.share(shared).catch(() => shared);
  }

  private async share(offset: number): Promise<number> {
    const buffer = Buffer.alloc(Math.min(SHARED_AT_ONCE, this.bytes - offset));
    readSync(this.descriptor, buffer, { position: offset });
    await promisify(fdatasync)(this.descriptor);
    const data = buffer.subarray(0, buffer.lastIndexOf(LINE_END) + 1);
    return this.parts.transfers.append({ artifact: this.artifact, offset, data }, this.finishing.signal);
  }
}

/** Hands the whole rows to the spool. */
async function seal(
  artifact: AnnounceRequest,
  notePath: string,
  { spool }: ArtifactParts,
): Promise<ArtifactReference> {
  const path = rowsPathOf(notePath);
  const hash = createHash('sha256');
  let bytes = 0;
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    const data = Buffer.concat([rest, chunk]);
    const whole = data.lastIndexOf(LINE_END) + 1;
    hash.update(data.subarray(0, whole));
    bytes += whole;
    rest = data.subarray(whole);
  }
  truncateSync(path, bytes);
  const sha256 = hash.digest('hex');
  await spool.add({ ...artifact, bytes, sha256 }, path);
  rmSync(notePath);
  return { artifact_id: artifact.id, name: RECORDS.name, bytes, sha256 };
}

function rowsPathOf(notePath: string): string {
  return notePath.replace(/json$/, 'rows');
}

function onDisk<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw new BenchgateError('interrupted', `The bench cannot store the records: ${messageOf(error)}`);
  }
}
