import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { ArtifactDescription } from '#contracts/artifacts';
import { BenchgateError } from '#contracts/errors';
import type { Content } from '#contracts/hashed-file';
import { GatewayConfig } from '../config.js';
import { DAY_MS } from '../identity/tokens.js';
import { Benches } from '../links/benches.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import type { Artifact } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { ArtifactFiles, GROWING } from './artifact-files.js';

const SWEEP_EVERY_MS = 10 * 60_000;
const REMOVED_AT_ONCE = 200;

export interface NewArtifact {
  callId: string;
  bytes: number;
  description: ArtifactDescription;
}

/** Adds and removes artifacts. Rows and files change under one lock, so a shared file never goes too early. */
@Injectable()
export class ArtifactStore implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly keptForMs: number;
  private sweeper?: NodeJS.Timeout;
  private sweeping?: Promise<void>;

  constructor(
    config: GatewayConfig,
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly files: ArtifactFiles,
    private readonly benches: Benches,
  ) {
    this.keptForMs = config.settings.BENCHGATE_ARTIFACT_DAYS * DAY_MS;
  }

  async add(
    artifact: NewArtifact,
    chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    atMostMs = Infinity,
  ): Promise<Artifact> {
    await using draft = await this.files.receive(chunks, artifact.bytes);
    const data = { ...artifact, sha256: draft.sha256, stored: true, expiresAt: this.expiry(atMostMs) };
    return await this.mirror.change(async (transaction) => {
      await draft.keep();
      return transaction.artifact.create({ data });
    });
  }

  async announce(artifact: NewArtifact & Content & { id: string; bench: string }): Promise<void> {
    const { id, bench, sha256, bytes } = artifact;
    const table = this.database.prisma.artifact;
    const data = { ...artifact, stored: false, expiresAt: this.expiry() };
    if ((await table.createMany({ data, skipDuplicates: true })).count === 0)
      await table.updateMany({
        where: { id, bench, sha256: GROWING + id },
        data: { sha256, bytes, stored: false },
      });
  }

  /** Shows more of an artifact that its bench is still writing. Resolves with how many bytes there are now. */
  async append(
    artifact: Omit<NewArtifact, 'bytes'> & { id: string; bench: string },
    offset: number,
    data: Buffer,
  ): Promise<number> {
    const table = this.database.prisma.artifact;
    const where = { id: artifact.id, bench: artifact.bench, sha256: GROWING + artifact.id };
    const empty = { ...artifact, ...where, bytes: 0, stored: false, expiresAt: this.expiry() };
    await table.createMany({ data: empty, skipDuplicates: true });
    const known = await table.findFirst({ where });
    if (!known) throw new BenchgateError('not_found', `This bench has no growing artifact ${artifact.id}.`);
    if (offset !== known.bytes) return known.bytes;
    await this.files.extend(known, data);
    const bytes = offset + data.length;
    await table.updateMany({ where: { ...where, bytes: offset }, data: { bytes, stored: true } });
    return bytes;
  }

  /** The bytes of an artifact that this bench has announced. */
  async complete(bench: string, id: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    const where = { id, bench };
    const announced = await this.database.prisma.artifact.findUnique({ where });
    if (!announced) throw new BenchgateError('not_found', `This bench has announced no artifact ${id}.`);
    try {
      await using draft = await this.files.receive(chunks, announced.bytes);
      if (draft.sha256 !== announced.sha256)
        throw new BenchgateError('invalid_request', 'The data does not have the hash that was announced.');
      await this.mirror.change(async (transaction) => {
        const { count } = await transaction.artifact.updateMany({ where, data: { stored: true } });
        if (count > 0) await draft.keep();
      });
    } catch (error) {
      // Nobody should go on waiting for it.
      if (isRefusal(error))
        await this.database.prisma.artifact.deleteMany({ where: { ...where, stored: false } });
      throw error;
    }
  }

  async remove({ id, sha256 }: Pick<Artifact, 'id' | 'sha256'>): Promise<void> {
    const { artifact } = this.database.prisma;
    if (this.deployed().includes(sha256) && (await artifact.count({ where: { sha256 } })) === 1)
      throw new BenchgateError('conflict', 'It is the package that a device runs, or would roll back to.');
    await this.removeAll(await artifact.findMany({ where: { id } }));
  }

  onApplicationBootstrap(): void {
    const sweep = (): void => {
      this.sweeping ??= this.sweep()
        .catch((error: unknown) => log.warn({ err: error }, 'Cannot remove old artifacts yet'))
        .finally(() => (this.sweeping = undefined));
    };
    this.sweeper = setInterval(sweep, Math.min(SWEEP_EVERY_MS, this.keptForMs));
    sweep();
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.sweeper);
    await this.sweeping;
  }

  private async sweep(): Promise<void> {
    const { prisma } = this.database;
    const where = { expiresAt: { lt: new Date() }, sha256: { notIn: this.deployed() } };
    for (;;) {
      const expired = await prisma.artifact.findMany({ where, take: REMOVED_AT_ONCE });
      if (expired.length === 0) break;
      await this.removeAll(expired);
    }
    // Not at once when an artifact is whole, since someone may be reading the part that was there.
    for (const sha256 of await this.files.growingNames())
      if (!(await prisma.artifact.findFirst({ where: { sha256 } })))
        await this.files.remove({ sha256, bytes: 0 });
    const [total] = await prisma.$queryRaw<{ bytes: number | null }[]>`
      SELECT sum(bytes) AS bytes FROM (SELECT DISTINCT sha256, bytes FROM artifacts WHERE stored) files`;
    this.files.storedBytes = total?.bytes ?? 0;
    await this.files.removeAbandonedDrafts();
  }

  private removeAll(artifacts: Artifact[]): Promise<void> {
    return this.mirror.change(async ({ artifact: table }) => {
      await table.deleteMany({ where: { id: { in: artifacts.map(({ id }) => id) } } });
      for (const content of artifacts)
        if (!(await table.findFirst({ where: { sha256: content.sha256, stored: true } })))
          await this.files.remove(content);
    });
  }

  /** A bench PC that is replaced fetches its packages again, so they do not expire. */
  private deployed(): string[] {
    return this.benches
      .all()
      .flatMap(({ wantedApps, devices }) => [
        ...wantedApps.values().map(({ sha256 }) => sha256),
        ...devices.flatMap(({ deployment }) => [deployment?.running, deployment?.previous]),
      ])
      .filter((sha256) => typeof sha256 === 'string');
  }

  private expiry(atMostMs = Infinity): Date {
    return new Date(Date.now() + Math.min(atMostMs, this.keptForMs));
  }
}

/** Whether sending the same again would end the same way. */
export function isRefusal(error: unknown): error is BenchgateError {
  return error instanceof BenchgateError && ['invalid_request', 'not_found'].includes(error.code);
}
