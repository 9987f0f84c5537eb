import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { HoldStatus, Stop } from '#contracts/link';
import { EventBus } from '../events/event-bus.js';
import type { Bench } from '../links/benches.js';
import { Links } from '../links/links.js';
import type { Orders } from '../links/orders.js';

const TAKEN_WITHIN_MS = 5000;
const SAFE_WITHIN_MS = 30_000;

interface Delivery {
  stop: Stop;
  sent?: { orders: Orders; number: number };
  /** The edge's latest word since it took the Stop. */
  status?: HoldStatus;
}

/** Stop (P9). It needs nothing from the database: the edge is the one that stores it. */
@Injectable()
export class Stops {
  private readonly deliveries = new Map<string, Delivery>();

  constructor(
    private readonly links: Links,
    private readonly events: EventBus,
  ) {
    events.on('benchLinked', (id) => this.send(id));
    events.on('edgeReported', (id) => {
      const delivery = this.deliveries.get(id);
      const status = delivery?.sent?.orders.status;
      if (!delivery?.sent || !status || status.order < delivery.sent.number) return;
      delivery.status = status;
      if (!status.busy) this.deliveries.delete(id);
    });
  }

  /** Resolves with the edge's status once the safe state has run, or while it is taking long. */
  async stop({ id, name }: Bench, stop: Stop): Promise<HoldStatus> {
    const earlier = this.deliveries.get(id);
    const delivery = earlier ?? { stop };
    // A Stop that waits for its link is not weakened by a later one.
    if (stop.untilResumed || !earlier?.stop.untilResumed || earlier.status) delivery.stop = stop;
    delivery.status = undefined;
    this.deliveries.set(id, delivery);
    this.send(id);
    const latest = (): HoldStatus | undefined => delivery.status;
    await this.events.until(() => latest() !== undefined, TAKEN_WITHIN_MS);
    await this.events.until(() => !latest()?.busy, SAFE_WITHIN_MS);
    const status = latest();
    if (status) return status;
    throw new BenchgateError(
      'bench_offline',
      `${name} does not answer, so IT IS NOT STOPPED. At its PC, run "benchgate edge stop". This gateway will also stop it as soon as it links.`,
    );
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

  private send(benchId: string): void {
    const delivery = this.deliveries.get(benchId);
    const orders = this.links.anyPresence(benchId)?.orders;
    if (delivery && orders) delivery.sent = { orders, number: orders.send({ stop: delivery.stop }) };
  }
}
