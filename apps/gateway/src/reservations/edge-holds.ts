import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Hold, type HoldStatus } from '#contracts/link';
import { recordedText } from '#contracts/recorded-text';
import { EventBus } from '../events/event-bus.js';
import { Benches, type Bench } from '../links/benches.js';
import { Links } from '../links/links.js';
import type { Orders } from '../links/orders.js';
import { Whereabouts } from '../links/whereabouts.js';
import { log } from '../log.js';
import { Mirror } from '../storage/mirror.js';
import { holdOn, ReservationBook } from './reservation-book.js';

/** Tells each edge who should hold its bench, and knows what the edge has confirmed. */
@Injectable()
export class EdgeHolds {
  /** Links whose first hold is being looked up, or has been. */
  private readonly briefed = new WeakSet<Orders>();
  private readonly quarantining = new WeakSet<Orders>();

  constructor(
    private readonly book: ReservationBook,
    private readonly benches: Benches,
    links: Links,
    private readonly whereabouts: Whereabouts,
    private readonly mirror: Mirror,
    private readonly events: EventBus,
  ) {
    events.on('reservationsChanged', (benchIds) => {
      for (const id of benchIds) {
        const orders = links.anyPresence(id)?.orders;
        if (orders?.hold) orders.wantHold(this.wantedOn(id));
      }
    });
    // An edge repeats its status with every ping, so whatever fails here is tried again.
    events.on('edgeReported', (id) => {
      const orders = links.anyPresence(id)?.orders;
      if (!orders) return;
      if (!this.briefed.has(orders)) void this.brief(id, orders);
      const failure = orders.answer?.failure;
      if (failure && !this.quarantining.has(orders)) void this.quarantine(id, orders, failure);
    });
  }

  /** What the edge last said, which may be out of date. */
  lastStatus(benchId: string): HoldStatus | undefined {
    return this.whereabouts.view(benchId)?.status;
  }

  /** The edge's status, if it has done all that it was asked and the bench is as the database has it. */
  settled(benchId: string): HoldStatus | undefined {
    const { status, isAnswered, isBriefed } = this.whereabouts.view(benchId) ?? {};
    if (!status || !isAnswered || !isBriefed || status.busy || status.failure) return undefined;
    const { id = '', endsAt = 0 } = status.hold ?? {};
    const wanted = this.wantedOn(benchId);
    return id === wanted.id && endsAt === wanted.endsAt ? status : undefined;
  }

  /** Resolves early if the bench goes offline. */
  async whenSettled(benchId: string, waitMs: number): Promise<HoldStatus | undefined> {
    const isOver = (): boolean => this.settled(benchId) !== undefined || !this.whereabouts.view(benchId);
    await this.events.until(isOver, waitMs);
    return this.settled(benchId);
  }

  /** Whether the edges have stored their holds as the database has them, whatever else they are busy with. */
  async haveStored(benchIds: string[], waitMs: number): Promise<boolean> {
    const haveAll = (): boolean =>
      benchIds.every((id) => {
        const link = this.whereabouts.view(id);
        return (
          link?.isAnswered &&
          this.book.activeOn(id) &&
          isDeepStrictEqual(link.status?.hold, this.wantedOn(id))
        );
      });
    await this.events.until(haveAll, waitMs);
    return haveAll();
  }

  hasCallsRunning(benchId: string): boolean {
    return !this.whereabouts.view(benchId)?.idle;
  }

  /** Why no hold can begin on a bench, whoever has it now. */
  outOfService(bench: Bench): string | undefined {
    if (bench.quarantine) return 'is quarantined';
    if (bench.draining !== null) return `is drained${bench.draining && ` (${bench.draining})`}`;
    if (!this.whereabouts.online(bench)) return 'is offline';
    return this.lastStatus(bench.id)?.stopped ? 'is stopped until a person resumes it' : undefined;
  }

  /** Nobody has it, and its edge has confirmed that it is safe (P5). */
  isClean(bench: Bench): boolean {
    return !this.outOfService(bench) && this.isIdle(bench.id);
  }

  isIdle(benchId: string): boolean {
    return !this.book.activeOn(benchId) && this.settled(benchId) !== undefined;
  }

  private wantedOn(benchId: string): Hold {
    const active = this.book.activeOn(benchId);
    if (!active) return Hold.create();
    return {
      id: String(holdOn(active, benchId)?.id),
      user: active.user,
      endsAt: active.until,
      handsOn: active.handsOn,
    };
  }

  /** A memory that is behind the edge's last gateway would end a hold that is in force. */
  private async brief(benchId: string, orders: Orders): Promise<void> {
    this.briefed.add(orders);
    await this.mirror.catchUp().then(
      () => orders.wantHold(this.wantedOn(benchId)),
      () => this.briefed.delete(orders),
    );
  }

  private async quarantine(benchId: string, orders: Orders, failure: string): Promise<void> {
    const bench = this.benches.withId(benchId);
    if (!bench) return;
    this.quarantining.add(orders);
    try {
      const reason = `Its safe state failed, so outputs may still be on: ${recordedText(failure)} Check it by hand; then an admin runs "benchgate bench clear ${bench.name}".`;
      await this.benches.quarantine(bench, reason);
      orders.send({ failureRecorded: true });
    } catch (error) {
      log.error({ err: error, bench: bench.name }, 'Cannot quarantine the bench yet');
    }
    this.quarantining.delete(orders);
  }
}
