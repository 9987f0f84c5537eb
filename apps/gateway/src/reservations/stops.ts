import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { HoldStatus, Stop } from '#contracts/link';
import { within } from '#contracts/within';
import { EventBus } from '../events/event-bus.js';
import { Benches, type Bench } from '../links/benches.js';
import { Links } from '../links/links.js';
import type { Orders } from '../links/orders.js';
import { log } from '../log.js';

const TAKEN_WITHIN_MS = 5000;
const STORED_WITHIN_MS = 1000;
const SAFE_WITHIN_MS = 30_000;

interface Delivery {
  stop: Stop;
  sent?: { orders: Orders; number: number };
  /** The edge's latest word since it took the Stop. */
  status?: HoldStatus;
}

/** Stop (P9). It waits for no database: the edge is the one that stores it. */
@Injectable()
export class Stops {
  private readonly deliveries = new Map<string, Delivery>();

  constructor(
    private readonly links: Links,
    private readonly benches: Benches,
    private readonly events: EventBus,
  ) {
    events.on('benchLinked', (id) => {
      const delivery = this.deliveries.get(id) ?? restored(benches.withId(id)?.pendingStop);
      if (delivery) this.deliveries.set(id, delivery);
      this.send(id);
    });
    events.on('edgeReported', (id) => {
      const delivery = this.deliveries.get(id);
      const status = delivery?.sent?.orders.status;
      if (!delivery?.sent || !status || status.order < delivery.sent.number) return;
      delivery.status = status;
      if (status.busy) return;
      this.deliveries.delete(id);
      if (benches.withId(id)?.pendingStop) void this.store(id, null);
    });
  }

  /** Resolves with the edge's status once the safe state has run, or while it is taking long; without, if it does not answer. */
  async stop({ id, pendingStop }: Bench, stop: Stop): Promise<HoldStatus | undefined> {
    const earlier = this.deliveries.get(id) ?? restored(pendingStop);
    const delivery = earlier ?? { stop };
    // A Stop that waits for its link is not weakened by a later one.
    delivery.stop =
      stop.untilResumed || !earlier?.stop.untilResumed || earlier.status
        ? stop
        : { ...earlier.stop, at: stop.at };
    delivery.status = undefined;
    this.deliveries.set(id, delivery);
    this.send(id);
    const latest = (): HoldStatus | undefined => delivery.status;
    await this.events.until(() => latest() !== undefined, TAKEN_WITHIN_MS);
    await this.events.until(() => !latest()?.busy, SAFE_WITHIN_MS);
    if (!latest()) {
      await within(STORED_WITHIN_MS, this.store(id, delivery.stop), () => undefined);
      // The edge may have taken it meanwhile.
      if (latest()) void this.store(id, null);
    }
    return latest();
  }

  async resume(bench: Bench): Promise<void> {
    const orders = this.links.anyPresence(bench.id)?.orders;
    if (!orders?.status) throw new BenchgateError('bench_offline', `${bench.name} is offline.`);
    orders.send({ resumeGeneration: orders.status.generation });
    await this.events.until(() => orders.answer !== undefined, TAKEN_WITHIN_MS);
    if (orders.answer?.stopped !== '')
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

  private send(benchId: string): void {
    const delivery = this.deliveries.get(benchId);
    const orders = this.links.anyPresence(benchId)?.orders;
    if (delivery && orders) delivery.sent = { orders, number: orders.send({ stop: delivery.stop }) };
  }
}

function restored(pendingStop?: string | null): Delivery | undefined {
  return pendingStop ? { stop: JSON.parse(pendingStop) as Stop } : undefined;
}
