import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { EventBus } from '../events/event-bus.js';
import { Credentials } from '../identity/credentials.js';
import { Benches } from '../links/benches.js';
import { log } from '../log.js';
import { Peers, type Topic } from '../replicas/peers.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { Announcer } from './announcer.js';
import { Attendance } from './attendance.js';
import { EdgeHolds } from './edge-holds.js';
import { endReservation, newHold, ReservationBook } from './reservation-book.js';
import { benchIdsOf, type Hold, type Reservation } from './reservation.js';
import { Timetable } from './timetable.js';

const TICK_MS = 100;
const HELD_BACK_ELSEWHERE_MS = 2000;
/** Keeps a transaction short when very many are due at once. */
const CHANGES_PER_SWEEP = 200;

export interface Start {
  reservation: Reservation;
  holds: Hold[];
  from: number;
  until: number;
}

type Change = Start | { reservation: Reservation; reason: string };

/** Ends the reservations whose time has come, starts bookings, and grants benches to those who wait. */
@Injectable()
export class Scheduler implements OnModuleDestroy {
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private running: Promise<unknown> = Promise.resolve();
  private next?: Promise<void>;
  private closed = false;
  private readonly heldBack: string[] = [];
  private readonly holdBack: Topic<string, undefined>;

  constructor(
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly edges: EdgeHolds,
    private readonly attendance: Attendance,
    private readonly announcer: Announcer,
    private readonly benches: Benches,
    private readonly credentials: Credentials,
    private readonly mirror: Mirror,
    events: EventBus,
    peers: Peers,
  ) {
    this.holdBack = peers.topic(
      'hold back',
      (userId) => void this.without(userId, () => sleep(HELD_BACK_ELSEWHERE_MS)),
    );
    events.on('labChanged', () => this.tick());
  }

  /** Resolves once everything that is due now has been done. Those who ask during a sweep share the next. */
  sweep(): Promise<void> {
    if (this.next) return this.next;
    const next = this.running.then(() => {
      this.next = undefined;
      return this.carryOut();
    });
    this.running = next.catch(() => undefined);
    return (this.next = next);
  }

  /** For a request that should first get the chance to take over its user's own holds. */
  async withoutGrantsTo<T>(userId: string | undefined, work: () => Promise<T>): Promise<T> {
    if (userId === undefined) return work();
    return this.without(userId, () => this.holdBack.askAll(userId).then(work));
  }

  onModuleDestroy(): Promise<unknown> {
    this.closed = true;
    clearInterval(this.timer);
    return this.running;
  }

  private without<T>(userId: string, work: () => Promise<T>): Promise<T> {
    this.heldBack.push(userId);
    return work().finally(() => this.heldBack.splice(this.heldBack.indexOf(userId), 1));
  }

  private tick(): void {
    if (!this.mirror.fresh || this.closed) return;
    this.attendance.hearing();
    if (this.book.size > 0 && !this.next)
      this.sweep().catch((error: unknown) => log.warn({ err: error }, 'Cannot update reservations yet'));
  }

  private async carryOut(): Promise<void> {
    this.announcer.warnOfEndings();
    if (!this.attendance.isDueToStore && this.due().next().done) return;
    const { changes, stored } = await this.book.change(async (transaction) => {
      const due = this.due().take(CHANGES_PER_SWEEP).toArray();
      const done = { changes: due, stored: await this.attendance.store(transaction) };
      for (const change of due)
        await ('reason' in change
          ? endReservation(transaction, change.reservation, change)
          : start(transaction, change));
      return done;
    });
    stored();
    for (const change of changes) {
      if ('reason' in change) this.announcer.ended(change.reservation, change.reason);
      else this.announcer.started(change);
    }
  }

  private *due(): Generator<Change> {
    const now = Date.now();
    let anyEnd = false;
    for (const reservation of this.book.all()) {
      const reason = this.reasonToEnd(reservation, now);
      anyEnd ||= reason !== undefined;
      if (reason) yield { reservation, reason };
      else if (this.canBegin(reservation, now)) yield { ...reservation, reservation, from: now };
    }
    // The plan counts on those that are ending. Their end brings the next sweep.
    if (anyEnd) return;
    const { at, placements } = this.timetable.plan;
    for (const { waiter, from, benchIds } of placements.values()) {
      const reservation = from === at ? this.book.withId(waiter.id) : undefined;
      if (!reservation || this.heldBack.includes(reservation.userId)) continue;
      const holds = benchIds.map((benchId) => newHold(benchId, reservation.tokenId));
      yield { reservation, holds, from: at, until: at + waiter.durationMs };
    }
  }

  private reasonToEnd(reservation: Reservation, now: number): string | undefined {
    const { state, kind, until, tokenId, user } = reservation;
    if (now >= until)
      return (
        reservation.endReason ??
        (state === 'booked' ? 'its bench was not ready in all of its time' : 'its time ran out')
      );
    if (state === 'queued' && now >= (reservation.latestEnd?.getTime() ?? Infinity))
      return 'its time ran out in the queue';
    if (this.credentials.callerWithToken(tokenId)?.user.disabled && kind !== 'maintenance')
      return `${user} was disabled`;
    if (benchIdsOf(reservation).some((id) => !this.benches.withId(id))) return 'its bench was removed';
    if (now < this.attendance.lapsesAt(reservation)) return undefined;
    if (kind === 'command') return 'its command went away';
    if (state === 'queued') return `${user} stopped asking after it`;
    return benchIdsOf(reservation).some((id) => this.edges.hasCallsRunning(id))
      ? undefined
      : 'it was left unused';
  }

  /** A maintenance window is what a bench is drained, stopped or quarantined for. */
  private canBegin({ state, from, holds, kind }: Reservation, now: number): boolean {
    if (state !== 'booked' || now < from) return false;
    return holds.every(({ benchId }) => {
      const bench = this.benches.withId(benchId);
      return (
        bench !== undefined &&
        (kind === 'maintenance' ? this.edges.isIdle(benchId) : this.edges.isClean(bench))
      );
    });
  }
}

export async function start(
  transaction: Transaction,
  { reservation, holds, from, until }: Start,
): Promise<void> {
  const { id, state, kind, idleMs, patienceMs } = reservation;
  // A waiter's time to turn up is already running; a booker's starts now.
  const allowed = kind === 'command' ? patienceMs : idleMs;
  const idleEnd = state === 'booked' && allowed !== null ? { lapsesAt: new Date(from + allowed) } : {};
  await transaction.reservation.update({
    where: { id },
    data: { state: 'active', holds, startsAt: new Date(from), endsAt: new Date(until), ...idleEnd },
  });
}
