import { accessSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import type { AnnounceRequest } from '#contracts/link';
import type { Logger } from '#contracts/log';
import { within } from '#contracts/within';
import { isPassing, type Transfers } from '../link/transfers.js';

const ANNOUNCED_WITHIN_MS = 2000;
const RETRY_MS = 500;
const SLOWEST_RETRY = 10;
const UPLOADS_AT_ONCE = 4;

/**
 * Artifacts on their way to the gateway. They wait on this disk, so a slow network never stalls a board, and
 * no lost link, restart or full gateway loses them.
 */
export class ArtifactSpool {
  private readonly unsent = new Map<string, AnnounceRequest>();
  private readonly sending = new Set<string>();
  private readonly closing = new AbortController();
  private unsentBytes = 0;

  constructor(
    private readonly folder: string,
    private readonly transfers: Transfers,
    private readonly log: Logger,
  ) {
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder).sort()) if (name.endsWith('.json')) this.recover(name);
    for (const name of readdirSync(folder))
      if (!this.unsent.has(name.replace(/\.\w+$/, ''))) rmSync(join(folder, name));
  }

  assertRoom(): void {
    if (this.unsentBytes < LIMITS.unsentArtifactBytes) return;
    throw new BenchgateError(
      'limit_exceeded',
      `${this.unsentBytes} bytes of artifacts are still waiting to leave this bench. Try again later.`,
    );
  }

  /** Takes the file over. By the time this resolves, a gateway that is there knows of it. */
  async add(artifact: AnnounceRequest, path: string): Promise<void> {
    const announced = this.transfers.announce(artifact, this.closing.signal).catch(() => undefined);
    await within(ANNOUNCED_WITHIN_MS, announced, () => undefined);
    await writeFile(this.pathOf(artifact, 'json'), JSON.stringify(artifact));
    await rename(path, this.pathOf(artifact, 'data'));
    this.remember(artifact);
    this.sendMore();
  }

  sendMore(): void {
    for (const artifact of this.unsent.values()) {
      if (this.sending.size >= UPLOADS_AT_ONCE || this.closing.signal.aborted) return;
      if (this.sending.has(artifact.id)) continue;
      this.sending.add(artifact.id);
      this.send(artifact).catch((error: unknown) => this.log.error({ err: error }, 'Cannot clear the spool'));
    }
  }

  close(): void {
    this.closing.abort();
  }

  private async send(artifact: AnnounceRequest): Promise<void> {
    const { signal } = this.closing;
    let isAnnounced = false;
    for (
      let tries = 1;
      ;
      await sleep(RETRY_MS * Math.min(tries++, SLOWEST_RETRY), undefined, { ref: false })
    ) {
      try {
        if (!isAnnounced) await this.transfers.announce(artifact, signal);
        isAnnounced = true;
        await this.transfers.upload(artifact.id, this.pathOf(artifact, 'data'), signal);
        break;
      } catch (error) {
        if (signal.aborted) return;
        if (isPassing(error)) continue;
        // It has been damaged on this disk, or removed at the gateway.
        this.log.error({ callId: artifact.callId }, `Dropped artifact ${artifact.id}: ${messageOf(error)}`);
        break;
      }
    }
    this.unsent.delete(artifact.id);
    this.sending.delete(artifact.id);
    this.unsentBytes -= artifact.bytes;
    this.sendMore();
    for (const part of ['json', 'data'] as const) await rm(this.pathOf(artifact, part), { force: true });
  }

  private recover(name: string): void {
    try {
      const artifact = JSON.parse(readFileSync(join(this.folder, name), 'utf8')) as AnnounceRequest;
      accessSync(this.pathOf(artifact, 'data'));
      this.remember(artifact);
    } catch (error) {
      this.log.error({ err: error }, `Dropped ${name}, an artifact that was only half written`);
    }
  }

  private remember(artifact: AnnounceRequest): void {
    this.unsent.set(artifact.id, artifact);
    this.unsentBytes += artifact.bytes;
  }

  private pathOf({ id }: AnnounceRequest, part: 'json' | 'data'): string {
    return join(this.folder, `${id}.${part}`);
  }
}
