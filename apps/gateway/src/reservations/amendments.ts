import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { benchPartOf } from '#contracts/names';
import { LIMITS } from '#contracts/limits';
import { hasLabels } from '#rules/labels';
import type { Caller } from '../identity/caller.js';
import { coversBench } from '../identity/scope.js';
import { userNamed } from '../identity/users.js';
import { Benches } from '../links/benches.js';
import { Whereabouts } from '../links/whereabouts.js';
import { Announcer } from './announcer.js';
import { BenchUses } from './bench-uses.js';
import { EdgeHolds } from './edge-holds.js';

import { endReservation, ReservationBook, setEnd } from './reservation-book.js';
import { belongsTo, benchIdsOf, MINUTE_MS, type Reservation } from './reservation.js';
import { Timetable } from './timetable.js';
import { when, wholeMinutes } from './wording.js';

const STORED_WITHIN_MS = 5000;

/** One of the caller's reservations. With nothing given, the only one that is active. */
export interface Which {
  id?: string;
  bench?: string;
  labels?: Record<string, string>;
}

/** Changes to a reservation that exists: extending, inviting and ending. */
@Injectable()
export class Amendments {
  constructor(
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly edges: EdgeHolds,
    private readonly benches: Benches,
    private readonly whereabouts: Whereabouts,
    private readonly uses: BenchUses,
    private readonly announcer: Announcer,
  ) {}

  /** By its id, a user also reaches the reservation of one of their commands. */
  isOwn(caller: Caller, reservation: Reservation): boolean {
    const { user, credential } = caller;
    if (credential.reservationId) return belongsTo(reservation, caller);
    return (
      reservation.userId === user.id &&
      this.benches.withIds(benchIdsOf(reservation)).every(({ name }) => coversBench(credential, name))
    );
  }

  async pick(caller: Caller, { id, bench, labels }: Which): Promise<Reservation> {
    if (id !== undefined) {
      const found = await this.book.find(id);
      if (found && this.isOwn(caller, found)) return found;
      throw new BenchgateError('not_found', `You have no reservation ${id}.`);
    }
    const benchId = bench === undefined ? undefined : this.benches.named(benchPartOf(bench)).id;
    const fits = (reservation: Reservation): boolean =>
      this.benches
        .withIds(this.timetable.benchesConcerned(reservation))
        .some(
          (candidate) =>
            (benchId ?? candidate.id) === candidate.id && hasLabels(candidate.labels, labels ?? {}),
        );
    const own = this.book
      .all()
      .filter((reservation) => this.isOwn(caller, reservation) && fits(reservation))
      .toArray();
    // Never a booking, another command's, or a place in the queue unless it is named: a release that is repeated must not take those too.
    const present = own.filter(
      (reservation) => reservation.state !== 'booked' && belongsTo(reservation, caller),
    );
    const active = present.filter(({ state }) => state === 'active');
    const [only, another] = active.length > 0 || (bench ?? labels) === undefined ? active : present;
    if (only && !another) return only;
    const ids = own.slice(0, 10).map((reservation) => `${reservation.id} (${reservation.state})`);
    const choices = ids.length > 0 ? ` Give "id" for one of: ${ids.join(', ')}.` : '';
    throw only
      ? new BenchgateError('ambiguous_target', `Several of your reservations fit.${choices}`)
      : new BenchgateError(
          'not_found',
          `${(bench ?? labels) === undefined ? 'You hold no bench' : `You neither hold nor wait for ${bench ?? 'such a bench'}`}.${choices}`,
        );
  }

  /** It counts once every edge has stored it (P4). An automatic hold becomes an explicit reservation. */
  async extend({ id }: Reservation, { minutes, until }: { minutes?: number; until?: Date }): Promise<void> {
    const before = await this.book.change(async (transaction) => {
      const reservation = this.stillLive(id);
      if (reservation.state === 'queued')
        throw new BenchgateError('conflict', 'It is still queued. Extend it once it is active.');
      const end = until?.getTime() ?? Math.ceil(reservation.until + Number(minutes) * MINUTE_MS);
      if (end < reservation.until)
        throw new BenchgateError(
          'invalid_arguments',
          `It already ends later, at ${when(reservation.until)}.`,
        );
      const automatic = reservation.kind === 'automatic';
      // Those who are waiting asked before it was a reservation.
      const explicit = automatic
        ? { ...reservation, kind: 'explicit' as const, from: Date.now(), createdAt: new Date() }
        : reservation;
      for (const limit of [reservation, explicit].map((each) => this.timetable.limitOf(each))) {
        if (end <= Math.max(limit.until, reservation.until)) continue;
        const room = wholeMinutes(limit.until - reservation.until);
        throw new BenchgateError(
          'conflict',
          `It cannot last until ${when(end)}: ${limit.because}. ${room > 0 ? `You can add ${room} minutes.` : `It ends at ${when(reservation.until)}.`}`,
        );
      }
      if (reservation.state === 'active')
        for (const bench of this.benches.withIds(benchIdsOf(reservation)))
          this.whereabouts.assertOnline(bench);
      await transaction.reservation.update({
        where: { id },
        data: { endsAt: new Date(end), kind: explicit.kind, createdAt: explicit.createdAt },
      });
      return reservation;
    });
    if (before.state !== 'active' || (await this.edges.haveStored(benchIdsOf(before), STORED_WITHIN_MS)))
      return;
    await this.book.change(async (transaction) => {
      if (this.book.withId(id)) await setEnd(transaction, before, before.until);
    });
    throw new BenchgateError(
      'bench_offline',
      `The bench did not confirm the extension, so the reservation still ends at ${when(before.until)}.`,
    );
  }

  invite({ id }: Reservation, guest: string, invited: boolean): Promise<void> {
    return this.book.change(async (transaction) => {
      const guests = this.stillLive(id).guests.filter((name) => name !== guest);
      if (invited) guests.push((await userNamed(transaction, guest)).name);
      if (guests.length > LIMITS.guestsPerReservation)
        throw new BenchgateError(
          'limit_exceeded',
          `A reservation has at most ${LIMITS.guestsPerReservation} guests.`,
        );
      await transaction.reservation.update({ where: { id }, data: { guests } });
    });
  }

  async release(caller: Caller, reservation: Reservation, { id, bench }: Which): Promise<void> {
    const benches = this.benches.withIds(benchIdsOf(reservation));
    if (id === undefined && bench !== undefined && benches.length > 1)
      throw new BenchgateError(
        'ambiguous_target',
        `Reservation ${reservation.id} has ${benches.map(({ name }) => name).join(' and ')}, and ends as a whole. To release them all, give its "id".`,
      );
    await this.end(caller, reservation, `${caller.user.name} released it`);
  }

  /** Ending one that has ended changes nothing. */
  async end(caller: Caller, { id }: Reservation, reason: string): Promise<void> {
    const ended = await this.book.change(async (transaction) => {
      const reservation = this.book.withId(id);
      if (reservation) await endReservation(transaction, reservation, { reason });
      return reservation;
    });
    if (!ended) return;
    await this.uses.released({ tokenId: caller.credential.id, holds: ended.holds });
    this.announcer.ended(ended, reason);
  }

  private stillLive(id: string): Reservation {
    const reservation = this.book.withId(id);
    if (reservation && reservation.until > Date.now()) return reservation;
    throw new BenchgateError('hold_ended', `Reservation ${id} has ended. Make another with reserve_bench.`);
  }
}
