import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { BenchCatalog } from '#contracts/catalog';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import type { Hello, HoldStatus } from '#contracts/link';
import { AuditHistory } from '../audit/audit-history.js';
import { AuditLog } from '../audit/audit-log.js';
import { AuditWriter } from '../audit/audit-writer.js';
import { JobOwners } from '../audit/job-owners.js';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import { SigningKeys } from '../identity/signing-keys.js';
import { log } from '../log.js';
import { Database } from '../storage/database.js';
import { Mirror } from '../storage/mirror.js';
import { Benches, type Bench } from './benches.js';
import { shakeHands } from './handshake.js';
import { Link, type LinkStream } from './link.js';
import { Orders } from './orders.js';
import { parseCatalog } from './parse-catalog.js';
import { ReportKeeper, type Records } from './report-keeper.js';

export const PROBE_MS = 1500;
export const TWO_EDGES =
  'Two edges are running with this bench\'s key, so a call could reach either. Stop the copy, or give the real one a new key with "benchgate bench add --replace"; then run "benchgate bench clear".';

export interface Presence {
  link: Link;
  orders: Orders;
  hello: Hello;
  publicKey: string | null;
  since: Date;
  /** The catalogue that the edge sent on this link is stored. */
  published: boolean;
  /** The newest, stored or not. */
  catalog?: BenchCatalog;
  /** It takes no new call, and ends once `callers` is 0. */
  leaving: boolean;
  /** The calls on their path to it, or waiting for its answer. */
  callers: number;
}

/** Which benches are linked to this gateway, one link each. */
@Injectable()
export class Links {
  private readonly presences = new Map<string, Presence>();
  private readonly records: Records;

  constructor(
    private readonly config: GatewayConfig,
    private readonly mirror: Mirror,
    private readonly events: EventBus,
    private readonly benches: Benches,
    private readonly signingKeys: SigningKeys,
    database: Database,
    audit: AuditLog,
    writer: AuditWriter,
    history: AuditHistory,
    owners: JobOwners,
  ) {
    this.records = { database, audit, writer, history, owners };
    events.on('benchChanged', (id) => this.reconcile(id));
    events.on('signingKeysChanged', () => {
      const jwks = JSON.stringify(signingKeys.jwks);
      for (const { link } of this.presences.values()) link.nextFrame().jwks = jwks;
    });
  }

  presence({ id }: Bench): Presence | undefined {
    const presence = this.presences.get(id);
    return presence?.published ? presence : undefined;
  }

  /** Even before its catalogue is stored, which takes the database. */
  anyPresence(benchId: string): Presence | undefined {
    return this.presences.get(benchId);
  }

  /** The link on which to call a bench now. */
  linkTo(bench: Bench): Link {
    const link = this.presence(bench)?.link;
    assertInService(bench, link);
    return link;
  }

  all(): MapIterator<[benchId: string, Presence]> {
    return this.presences.entries();
  }

  async accept(stream: LinkStream): Promise<void> {
    const link = new Link(stream, this.config.settings.BENCHGATE_LINK_SILENCE_MS);
    try {
      const { bench, hello, protocol } = await shakeHands(link, (id) => this.findBench(id));
      await this.refuseSecondEdge(bench, hello);
      if (!link.closed)
        this.register(
          bench,
          {
            link,
            orders: new Orders(link),
            hello,
            publicKey: bench.publicKey,
            since: new Date(),
            published: false,
            leaving: false,
            callers: 0,
          },
          protocol,
        );
    } catch (thrown) {
      const error = toBenchgateError(thrown);
      if (error !== thrown) log.error({ err: thrown }, 'A link failed unexpectedly');
      link.close(error.message);
    }
  }

  closeAll(reason: string): void {
    for (const { link } of this.presences.values()) link.close(reason);
  }

  /** With the database away, the keys in memory still let a bench link. */
  private async findBench(id: string): Promise<Bench | undefined> {
    await this.mirror.catchUp().catch(() => undefined);
    return this.benches.withId(id);
  }

  /** A link that no longer answers is stale, and gives way. One that does belongs to another live edge (P8). */
  private async refuseSecondEdge(bench: Bench, hello: Hello): Promise<void> {
    let earlier = this.presences.get(bench.id);
    while (earlier && earlier.hello.instanceId !== hello.instanceId) {
      if (await earlier.link.probe(PROBE_MS)) {
        await this.benches.quarantine(bench, TWO_EDGES);
        throw new BenchgateError('bench_quarantined', TWO_EDGES);
      }
      earlier.link.close('a newer link replaced this one');
      earlier = this.presences.get(bench.id);
    }
  }

  private register(bench: Bench, presence: Presence, protocol: number): void {
    const { link, hello } = presence;
    this.presences.get(bench.id)?.link.close('a newer link replaced this one');
    this.presences.set(bench.id, presence);
    link.once('closed', (reason) => {
      this.presences.delete(bench.id);
      log.info({ bench: bench.name }, `Link ended: ${reason}`);
      this.events.emit('benchLinkChanged', bench.id);
    });
    link.welcome(protocol, hello);
    link.nextFrame().jwks = JSON.stringify(this.signingKeys.jwks);
    link.on('lateOutcome', (outcome) => this.events.emit('lateOutcome', bench.name, outcome));
    let lastStatus: HoldStatus | undefined;
    link.on('status', (status) => {
      this.events.emit('edgeReported', bench.id);
      if (!isDeepStrictEqual(status, lastStatus)) this.events.emit('edgeStatusChanged', bench.id);
      lastStatus = status;
    });
    new ReportKeeper(link, bench, hello, this.records);
    this.storeCatalogs(bench, presence);
    log.info({ bench: bench.name, version: hello.version }, 'Linked');
    this.reconcile(bench.id);
    this.events.emit('benchLinked', bench.id);
  }

  /** Only the newest catalogue matters. One that the database did not take is tried again at the next ping. */
  private storeCatalogs(bench: Bench, presence: Presence): void {
    let unstored: BenchCatalog | undefined;
    let storing = false;
    const store = async (): Promise<void> => {
      if (storing) return;
      storing = true;
      try {
        while (unstored !== undefined && !presence.link.closed) {
          const catalog = unstored;
          await this.benches.publish(bench.id, catalog);
          if (unstored === catalog) unstored = undefined;
          presence.published = true;
          this.events.emit('benchLinkChanged', bench.id);
        }
      } catch (error) {
        log.debug({ err: error, bench: bench.name }, 'Cannot store the catalogue yet');
      }
      storing = false;
    };
    presence.link.on('ping', () => void store());
    presence.link.on('catalog', (catalog) => {
      unstored = presence.catalog = parseCatalog(catalog);
      void store();
    });
  }

  /** Brings a linked edge in line with the database. */
  private reconcile(benchId: string): void {
    const presence = this.presences.get(benchId);
    const bench = this.benches.withId(benchId);
    if (!presence) return;
    if (bench?.publicKey !== presence.publicKey)
      return presence.link.close('the bench was removed or given a new key');
    const frame = presence.link.nextFrame();
    frame.overrides = JSON.stringify(bench.denials);
    frame.deployments = JSON.stringify(bench.deployments);
  }
}

export function assertInService<T>(bench: Bench, link: T | undefined): asserts link is T {
  if (bench.quarantine)
    throw new BenchgateError('bench_quarantined', `${bench.name} is quarantined. ${bench.quarantine}`);
  if (!link)
    throw new BenchgateError(
      'bench_offline',
      `${bench.name} is offline, so nothing was run. Check its PC and that its edge is running.`,
    );
}
