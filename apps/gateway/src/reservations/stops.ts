import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { HoldStatus, Order, Stop } from '#contracts/link';
import { within } from '#contracts/within';
import { EventBus } from '../events/event-bus.js';
import { Benches, type Bench } from '../links/benches.js';
import { Links } from '../links/links.js';

import { Whereabouts, type AtLink } from '../links/whereabouts.js';
import { log } from '../log.js';
import { Peers, type Topic } from '../replicas/peers.js';

const TAKEN_WITHIN_MS = 5000;
const STORED_WITHIN_MS = 1000;
const SAFE_WITHIN_MS = 30_000;
const RETRY_MS = 200;

interface Sent {
  link: number;
  number: number;
}

interface Delivery {
  stop: Stop;
  /** The link, by its start, that it was last sent to. */
  link?: number;
  sent?: Sent;
  /** What the database has for it. */
  stored?: string;
  /** The edge's latest word since it took the Stop. */
  status?: HoldStatus;
}

/** Stop (P9). It waits for no database: the edge is the one that stores it. */
@Injectable()
export class Stops {
  private readonly deliveries = new Map<string, Delivery>();
  private readonly order: AtLink<Partial<Order>, Sent | undefined>;
  private readonly rivals: Topic<[benchId: string, Stop], void>;

  constructor(
    private readonly links: Links,
    peers: Peers,
    private readonly whereabouts: Whereabouts,
    private readonly benches: Benches,
    private readonly events: EventBus,
  ) {
    this.order = whereabouts.atLink('order', (id, order) => {
      const presence = links.anyPresence(id);
      return presence && { link: presence.since.getTime(), number: presence.orders.send(order) };
    });
    this.rivals = peers.topic('stop', ([id, stop]) => this.sendHere(id, stop));
    events.on('benchLinked', (id) => this.sendStored(id)).on('benchChanged', (id) => this.sendStored(id));
    events.on('benchLinkChanged', (id) => this.send(id));
    events
      .on('edgeReported', (id) => this.noteAnswer(id))
      .on('edgeStatusChanged', (id) => this.noteAnswer(id));
  }

  /** Resolves with the edge's status once the safe state has run, or while it is taking long; without, if it does not answer. */
  async stop({ id, pendingStop }: Bench, stop: Stop): Promise<HoldStatus | undefined> {
    const earlier = this.deliveries.get(id) ?? restored(pendingStop);
    const delivery: Delivery = earlier ?? { stop };
    // A Stop that waits for its link is not weakened by a later one.
    delivery.stop =
      stop.untilResumed || !earlier?.stop.untilResumed || earlier.status
        ? stop
        : { ...earlier.stop, at: stop.at };
    delivery.status = delivery.sent = delivery.link = undefined;
    this.deliveries.set(id, delivery);
    this.send(id);
    if (this.whereabouts.hasTwoEdges(id)) {
      this.sendHere(id, delivery.stop);
      this.rivals.tell([id, delivery.stop]);
    }
    const latest = (): HoldStatus | undefined => delivery.status;
    await this.events.until(() => latest() !== undefined, TAKEN_WITHIN_MS);
    await this.events.until(() => !latest()?.busy, SAFE_WITHIN_MS);
    if (!latest()) {
      delivery.stored = JSON.stringify(delivery.stop);
      await within(STORED_WITHIN_MS, this.store(id, delivery.stop), () => undefined);
      // The edge may have taken it meanwhile.
      if (latest()) void this.store(id, null);
    }
    return latest();
  }

  async resume(bench: Bench): Promise<void> {
    const status = this.whereabouts.view(bench.id)?.status;
    const sent = status && (await this.order(bench.id, { resumeGeneration: status.generation }));
    if (!sent) throw new BenchgateError('bench_offline', `${bench.name} is offline.`);
    await this.events.until(() => this.statusAfter(bench.id, sent) !== undefined, TAKEN_WITHIN_MS);
    if (this.statusAfter(bench.id, sent)?.stopped !== '')
      throw new BenchgateError(
        'conflict',
        `${bench.name} has not confirmed, or was stopped again. Check get_status.`,
      );
  }

  /** So that it outlives this gateway, if the database is there. */
  private store(benchId: string, stop: Stop | null): Promise<void> {
    return this.benches
      .setPendingStop(benchId, stop)
      .catch((error: unknown) => log.warn({ err: error }, 'Cannot store a Stop'));
  }

  /** An earlier gateway may have stored it, or a replica that cannot reach this one. */
  private sendStored(benchId: string): void {
    if (!this.links.anyPresence(benchId)) return;
    const delivery = this.deliveries.get(benchId) ?? restored(this.benches.withId(benchId)?.pendingStop);
    if (delivery) this.deliveries.set(benchId, delivery);
    this.send(benchId);
  }

  private sendHere(benchId: string, stop: Stop): void {
    this.links.anyPresence(benchId)?.orders.send({ stop });
  }

  /** Once to each link, on whichever replica it is. */
  private send(benchId: string): void {
    const delivery = this.deliveries.get(benchId);
    const link = this.whereabouts.view(benchId)?.since;
    if (!delivery || link === undefined || link === delivery.link) return;
    const { stop } = delivery;
    delivery.link = link;
    const isCurrent = (): boolean => delivery.link === link && delivery.stop === stop;
    this.order(benchId, { stop }).then(
      (sent) => {
        if (!isCurrent()) return;
        delivery.sent = sent;
        // Another replica's word of the answer may have come first.
        this.events.emit('edgeStatusChanged', benchId);
      },
      () => {
        if (isCurrent()) delivery.link = undefined;
        setTimeout(() => this.send(benchId), RETRY_MS).unref();
      },
    );
  }

  private noteAnswer(benchId: string): void {
    const delivery = this.deliveries.get(benchId);
    const status = delivery?.sent && this.statusAfter(benchId, delivery.sent);
    if (!status) return;
    delivery.status = status;
    if (status.busy) return;
    this.deliveries.delete(benchId);
    if (this.benches.withId(benchId)?.pendingStop === delivery.stored) void this.store(benchId, null);
    else this.sendStored(benchId);
  }

  private statusAfter(benchId: string, { link, number }: Sent): HoldStatus | undefined {
    const { since, status } = this.whereabouts.view(benchId) ?? {};
    return since === link && status && status.order >= number ? status : undefined;
  }
}

function restored(pendingStop?: string | null): Delivery | undefined {
  return pendingStop ? { stop: JSON.parse(pendingStop) as Stop, stored: pendingStop } : undefined;
}
