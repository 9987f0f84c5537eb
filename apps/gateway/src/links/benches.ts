import { hash, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  deploymentsSchema,
  overridesSchema,
  type BenchCatalog,
  type Deployment,
  type Overrides,
  type PublishedDevice,
} from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import type { Stop } from '#contracts/link';
import { patternsSchema } from '#contracts/names';
import { AuditLog } from '../audit/audit-log.js';
import { EventBus } from '../events/event-bus.js';
import { Database } from '../storage/database.js';
import type { Bench as BenchRow, Prisma } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { catalogChanges } from './catalog-changes.js';
import { parseCatalog } from './parse-catalog.js';

/** A bench with what it last published, which stays while it is offline. */
export type Bench = Omit<BenchRow, 'catalog'> &
  BenchCatalog & { catalogHash: string; overrides: Overrides; wantedApps: Map<string, Deployment> };

const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });
const NOTHING_PUBLISHED: BenchCatalog = { labels: {}, notes: '', safeState: [], devices: [] };

/** The lab's benches. */
@Injectable()
export class Benches {
  private readonly byId = new Map<string, Bench>();
  private readonly byName = new Map<string, Bench>();
  private sorted?: Bench[];

  constructor(
    { prisma }: Database,
    private readonly events: EventBus,
    private readonly mirror: Mirror,
    private readonly audit: AuditLog,
  ) {
    mirror.follow(
      'benches',
      (changed) => prisma.bench.findMany(changed),
      (rows) => {
        const overridden = rows.some(
          ({ id, denials }) => !isDeepStrictEqual(denials, this.byId.get(id)?.denials ?? {}),
        );
        for (const row of rows) this.remember(row);
        for (const { id } of rows) events.emit('benchChanged', id);
        if (overridden) events.emit('accessChanged');
      },
    );
  }

  all(): readonly Bench[] {
    return (this.sorted ??= [...this.byName.values()].sort((a, b) => NATURAL_ORDER.compare(a.name, b.name)));
  }

  withId(id: string): Bench | undefined {
    return this.byId.get(id);
  }

  /** Less those that have been removed. */
  withIds(ids: readonly string[]): Bench[] {
    return ids.flatMap((id) => this.byId.get(id) ?? []);
  }

  find(name: string): Bench | undefined {
    return this.byName.get(name.toLowerCase());
  }

  named(name: string): Bench {
    const bench = this.find(name);
    if (!bench) throw noSuchBench(name);
    return bench;
  }

  async publish(id: string, published: BenchCatalog): Promise<void> {
    const catalog = JSON.stringify(published);
    const before = this.withId(id);
    if (!before || before.catalogHash === hash('sha256', catalog)) return;
    const changes = catalogChanges(before, published);
    await this.update(id, { catalog });
    if (Object.keys(changes).length > 0)
      this.audit.note({ via: 'edge' }, 'configure_bench', { bench: before.name, args: changes });
  }

  async quarantine({ id, name }: Bench, reason: string): Promise<void> {
    if (this.withId(id)?.quarantine === reason) return;
    await this.update(id, { quarantine: reason });
    this.audit.note({ via: 'gateway' }, 'quarantine_bench', { bench: name, detail: reason });
    this.events.emit('news', {
      key: randomUUID(),
      event: 'quarantined',
      benches: [name],
      text: `${name} is quarantined. ${reason}`,
    });
  }

  clearQuarantine(name: string): Promise<void> {
    return this.update(this.named(name).id, { quarantine: null });
  }

  setPendingStop(id: string, stop: Stop | null): Promise<void> {
    return this.update(id, { pendingStop: stop && JSON.stringify(stop) });
  }

  /** `null` puts the bench back in service. */
  setDraining(name: string, reason: string | null): Promise<void> {
    return this.update(this.named(name).id, { draining: reason });
  }

  /** Resolves with what the admin now denies on the device. */
  changeOverride(name: string, device: string, change: (deny: string[]) => string[]): Promise<string[]> {
    const where = { id: this.named(name).id };
    return this.mirror.change(async ({ bench }) => {
      const overrides = overridesSchema.parse((await bench.findUniqueOrThrow({ where })).denials);
      const deny = change(overrides.get(device) ?? []);
      if (!patternsSchema.safeParse(deny).success)
        throw new BenchgateError('limit_exceeded', `${device} has too many overrides.`);
      if (deny.length > 0) overrides.set(device, deny);
      else overrides.delete(device);
      await bench.update({ where, data: { denials: Object.fromEntries(overrides) } });
      return deny;
    });
  }

  deploy(name: string, device: string, deployment: Deployment): Promise<void> {
    const where = { id: this.named(name).id };
    return this.mirror.change(async ({ bench }) => {
      const wanted = deploymentsSchema.parse((await bench.findUniqueOrThrow({ where })).deployments);
      await bench.update({
        where,
        data: { deployments: Object.fromEntries(wanted.set(device, deployment)) },
      });
    });
  }

  remove(name: string): Promise<void> {
    return this.update(this.named(name).id, { removedAt: new Date(), publicKey: null });
  }

  private async update(id: string, data: Prisma.BenchUpdateInput): Promise<void> {
    await this.mirror.change((transaction) =>
      transaction.bench.update({ where: { id }, data, select: { id: true } }),
    );
  }

  private remember({ catalog, ...row }: BenchRow): void {
    this.sorted = undefined;
    if (row.removedAt) {
      if (this.byName.get(row.name)?.id === row.id) this.byName.delete(row.name);
      this.byId.delete(row.id);
      return;
    }
    const bench = {
      ...row,
      overrides: overridesSchema.parse(row.denials),
      wantedApps: deploymentsSchema.parse(row.deployments),
      catalogHash: hash('sha256', catalog ?? ''),
      ...(catalog ? parseCatalog(catalog) : NOTHING_PUBLISHED),
    };
    this.byId.set(row.id, bench);
    this.byName.set(row.name, bench);
  }
}

export function noSuchBench(name: string): BenchgateError {
  return new BenchgateError(
    'not_found',
    `There is no bench ${JSON.stringify(name)}. list_benches shows those you can use.`,
  );
}

/** Whether the edge has yet to finish with the package that an admin wants the device to run. */
export function isDeploying({ wantedApps }: Bench, { name, deployment }: PublishedDevice): boolean {
  const id = wantedApps.get(name)?.id;
  return id !== undefined && id !== deployment?.lastId;
}
