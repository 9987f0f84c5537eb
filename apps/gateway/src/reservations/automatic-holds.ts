import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { GatewayConfig } from '../config.js';
import type { Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import { log } from '../log.js';
import { EdgeHolds } from './edge-holds.js';
import { newHold, ReservationBook, setEnd } from './reservation-book.js';
import type { Reservation } from './reservation.js';
import { Timetable, type Limit } from './timetable.js';
import { benchReserved, when } from './wording.js';

/** A hold is renewed by this share more than it needs, so that most calls write nothing. */
const SLACK = 1 / 30;
const SHORTEST_MS = 1000;
const SHORTEN_AFTER_MS = 1000;

/** The hold that a first write takes, and that lasts while it is used. */
@Injectable()
export class AutomaticHolds {
  private readonly shortening = new Map<string, NodeJS.Timeout>();
  private readonly idleMs: number;

  constructor(
    config: GatewayConfig,
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly edges: EdgeHolds,
    private readonly benches: Benches,
  ) {
    this.idleMs = config.settings.BENCHGATE_HOLD_IDLE_MS;
  }

  /** Resolves with false if the bench is no longer free. `jobMs` is how long the call may run, if it is a job. */
  take({ user, credential }: Caller, { id: benchId }: Bench, jobMs: number): Promise<boolean> {
    return this.book.change(async (transaction) => {
      const now = Date.now();
      const bench = this.benches.withId(benchId);
      if (!bench || this.book.holderOf(benchId) || !this.edges.isClean(bench)) return false;
      const limit = this.timetable.limitOn(benchId, {
        kind: 'automatic',
        from: now - SHORTEST_MS,
        since: now,
      });
      if (limit.until < now + SHORTEST_MS) throw benchReserved(bench, limit.because);
      assertCovers(limit, now + jobMs);
      const until = Math.min(this.wantedEnd(jobMs), limit.until);
      const who = { userId: user.id, user: user.name, tokenId: credential.id };
      const times = {
        createdAt: new Date(now),
        startsAt: new Date(now),
        endsAt: new Date(until),
        durationMs: until - now,
      };
      const holds = [newHold(benchId, credential.id)];
      await transaction.reservation.create({
        data: { ...who, ...times, kind: 'automatic', state: 'active', wantedIds: [benchId], holds },
      });
      return true;
    });
  }

  /** What keeps the hold from lasting as long as it should after this call, or `renew` if nothing does. */
  review(reservation: Reservation, jobMs: number): Limit | 'renew' | undefined {
    const now = Date.now();
    if (reservation.until >= now + jobMs + this.idleMs) return undefined;
    const limit = this.timetable.limitOf(reservation);
    assertCovers({ ...limit, until: Math.max(limit.until, reservation.until) }, now + jobMs);
    return limit.until > reservation.until ? 'renew' : limit;
  }

  renew({ id }: Reservation, jobMs: number): Promise<void> {
    return this.book.change(async (transaction) => {
      const reservation = this.book.withId(id);
      if (reservation?.kind !== 'automatic' || reservation.until <= Date.now()) return;
      const until = Math.min(this.wantedEnd(jobMs), this.timetable.limitOf(reservation).until);
      if (until > reservation.until) await setEnd(transaction, reservation, until);
    });
  }

  /** A job that ends early gives back the time that was set aside for it, once the bench has nothing running. */
  afterJob(benchId: string): void {
    clearTimeout(this.shortening.get(benchId));
    const excessive = (): Reservation | undefined => {
      const active = this.book.activeOn(benchId);
      return active?.kind === 'automatic' && active.until > this.wantedEnd(0) ? active : undefined;
    };
    const shorten = (): void => {
      if (!excessive()) return;
      this.book
        .change(async (transaction) => {
          const reservation = excessive();
          if (reservation && !this.edges.hasCallsRunning(benchId))
            await setEnd(transaction, reservation, this.wantedEnd(0));
          else if (reservation) this.afterJob(benchId);
        })
        .catch((error: unknown) => log.warn({ err: error }, 'Cannot shorten a hold'));
    };
    this.shortening.set(benchId, setTimeout(shorten, SHORTEN_AFTER_MS).unref());
  }

  private wantedEnd(jobMs: number): number {
    return Math.ceil(Date.now() + jobMs + this.idleMs * (1 + SLACK));
  }
}

export function assertCovers({ until, because }: Limit, needed: number): void {
  if (until >= needed) return;
  throw new BenchgateError(
    'hold_too_short',
    `This tool may run until ${when(needed)}, but the hold ends at ${when(until)}: ${because}. Nothing was run, so that it is not cut off half way.`,
  );
}
