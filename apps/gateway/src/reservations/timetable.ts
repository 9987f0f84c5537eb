import { Injectable } from '@nestjs/common';
import { hasLabels } from '#rules/labels';
import { Catalog } from '../catalog/catalog.js';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import { Credentials } from '../identity/credentials.js';
import { coversBench } from '../identity/scope.js';
import { Benches } from '../links/benches.js';
import { allocate, type Placement, type Span, type Waiter } from './allocator.js';
import { EdgeHolds } from './edge-holds.js';
import { ReservationBook } from './reservation-book.js';
import { benchIdsOf, MINUTE_MS, type Reservation, type Selector } from './reservation.js';

const GOOD_FOR_MS = 1000;

export interface Plan {
  at: number;
  /** By reservation, in the queue's order. */
  placements: Map<string, Placement>;
  /** By bench: the waiter who is to have it first. */
  next: Map<string, Placement & { from: number }>;
  /** By bench: how many are pencilled in for it, or have named it. */
  waiting: Map<string, number>;
}

/** The latest time to which something can last, and what sets it. */
export interface Limit {
  until: number;
  because: string;
}

/** Puts the lab as it is now before the allocator, and answers from the result. */
@Injectable()
export class Timetable {
  private made?: Plan;
  private readonly fitting = new Map<string, string[]>();

  constructor(
    private readonly config: GatewayConfig,
    private readonly book: ReservationBook,
    private readonly edges: EdgeHolds,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly credentials: Credentials,
    events: EventBus,
  ) {
    events.on('benchChanged', () => this.fitting.clear());
    events.on('labChanged', () => (this.made = undefined));
  }

  get plan(): Plan {
    if (!this.made || Date.now() - this.made.at > GOOD_FOR_MS) this.made = this.planWith();
    return this.made;
  }

  /** The plan if `newcomer` could take over the reservations in `giving`, whose benches it prefers. */
  planWith(newcomer?: Reservation, giving: Reservation[] = []): Plan {
    const at = Date.now();
    const preferred = giving.flatMap(({ holds }) => holds.map(({ benchId }) => benchId));
    const queued = this.book.all().filter(({ state }) => state === 'queued');
    const waiters = queued
      .map((waiting) => this.waiterFor(at, waiting, waiting.id === newcomer?.id ? preferred : []))
      .toArray();
    const placements = waiters.length > 0 ? allocate(at, this.taken(at, giving), waiters) : [];
    const next: Plan['next'] = new Map();
    const waiting = new Map<string, number>();
    for (const { from, ...placement } of placements) {
      for (const benchId of from === undefined
        ? (this.book.withId(placement.waiter.id)?.wantedIds ?? [])
        : placement.benchIds)
        waiting.set(benchId, (waiting.get(benchId) ?? 0) + 1);
      for (const benchId of placement.benchIds)
        if (from !== undefined && from < (next.get(benchId)?.from ?? Infinity))
          next.set(benchId, { ...placement, from });
    }
    return {
      at,
      next,
      waiting,
      placements: new Map(placements.map((placement) => [placement.waiter.id, placement])),
    };
  }

  /** The benches that fit, whoever may use them. */
  candidatesFor({ wantedIds, selector }: { wantedIds: string[]; selector?: Selector }): string[] {
    if (!selector) return wantedIds;
    const key = JSON.stringify([selector.labels, selector.kinds, selector.benches]);
    if (this.fitting.size > 10_000) this.fitting.clear();
    let ids = this.fitting.get(key);
    if (!ids) this.fitting.set(key, (ids = this.select(selector)));
    return ids;
  }

  /** Those that it has, or while it is queued all that would do. */
  benchesConcerned(reservation: Reservation): string[] {
    return reservation.state === 'queued' ? this.candidatesFor(reservation) : benchIdsOf(reservation);
  }

  /** How long a hold on a bench may go on, for a holder who asked at `since`. */
  limitOn(
    benchId: string,
    holder: Pick<Reservation, 'kind' | 'from'> & { id?: string; since: number },
  ): Limit {
    const { BENCHGATE_HOLD_IDLE_MS, BENCHGATE_MAX_RESERVATION_MINUTES } = this.config.settings;
    const bench = this.benches.withId(benchId);
    const name = bench?.name ?? 'the bench';
    const limits: Limit[] = [{ until: Infinity, because: '' }];
    const booking = this.book
      .on(benchId)
      .find((other) => other.id !== holder.id && other.from >= holder.from);
    if (booking) limits.push({ until: booking.from, because: `${booking.user} has booked ${name}` });
    if (holder.kind === 'maintenance') return soonest(limits);
    if (bench?.draining !== null) limits.push({ until: 0, because: `${name} is being drained` });
    if (holder.kind !== 'automatic') {
      const because = `a reservation lasts at most ${BENCHGATE_MAX_RESERVATION_MINUTES} minutes`;
      limits.push({ until: holder.from + BENCHGATE_MAX_RESERVATION_MINUTES * MINUTE_MS, because });
    }
    const next = this.plan.next.get(benchId);
    if (next && next.from >= holder.from) {
      const because = `${String(this.book.withId(next.waiter.id)?.user)} is waiting for ${name}`;
      // A holder who got in ahead of an older request did so only because it delayed nobody.
      if (next.waiter.since <= holder.since) limits.push({ until: next.from, because });
      else if (holder.kind === 'automatic')
        limits.push({ until: Math.max(next.from, next.waiter.since + BENCHGATE_HOLD_IDLE_MS), because });
    }
    return soonest(limits);
  }

  limitOf(reservation: Reservation): Limit {
    const holder = { ...reservation, since: reservation.createdAt.getTime() };
    return soonest(reservation.holds.map(({ benchId }) => this.limitOn(benchId, holder)));
  }

  private select({ labels, kinds, benches }: Selector): string[] {
    return this.benches
      .all()
      .filter((bench) => coversBench({ benches }, bench.name) && hasLabels(bench.labels, labels))
      .filter(({ devices }) => kinds.every((kind) => devices.some((device) => device.kind === kind)))
      .map(({ id }) => id);
  }

  private waiterFor(now: number, reservation: Reservation, preferred: string[]): Waiter {
    const { id, priority, createdAt, durationMs, count, tokenId, selector, latestEnd } = reservation;
    const all = this.candidatesFor(reservation);
    const asker = this.credentials.callerWithToken(tokenId);
    return {
      id,
      priority,
      since: createdAt.getTime(),
      durationMs: latestEnd ? Math.max(1, latestEnd.getTime() - now) : durationMs,
      count,
      candidates:
        preferred.length > 0
          ? all.toSorted((a, b) => Number(preferred.includes(b)) - Number(preferred.includes(a)))
          : all,
      mayUse: (benchId) => {
        const bench = this.benches.withId(benchId);
        if (!asker || !bench || !this.catalog.mayOperate(asker, bench)) return false;
        // A device that a person has in hand comes back when they are done.
        const works = (kind: string): boolean =>
          bench.devices.some(
            (device) => device.kind === kind && ['ready', 'hands_on'].includes(device.state),
          );
        return selector?.kinds.every(works) ?? true;
      },
    };
  }

  private taken(now: number, giving: Reservation[]): Map<string, Span[]> {
    const taken = new Map<string, Span[]>();
    for (const bench of this.benches.all()) {
      if (this.edges.outOfService(bench)) continue;
      const others = this.book.on(bench.id).filter((reservation) => !giving.includes(reservation));
      const spans = others.map(({ from, until }) => ({ from, until }));
      // A bench that is still being handed over is free in a moment, but not now.
      const isFreeNow = others[0]?.state !== 'active' && this.edges.settled(bench.id);
      taken.set(bench.id, isFreeNow ? spans : [...spans, { from: now, until: now + 1 }]);
    }
    return taken;
  }
}

function soonest(limits: Limit[]): Limit {
  return limits.reduce((first, limit) => (limit.until < first.until ? limit : first));
}
