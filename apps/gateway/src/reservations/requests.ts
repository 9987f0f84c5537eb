import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import type { Caller } from '../identity/caller.js';
import type { Bench } from '../links/benches.js';
import type { Transaction } from '../storage/mirror.js';
import type { Span } from './allocator.js';
import { Announcer } from './announcer.js';
import { EdgeHolds } from './edge-holds.js';
import { endReservation, holdOn, newHold, ReservationBook } from './reservation-book.js';
import { belongsTo, benchIdsOf, type Reservation } from './reservation.js';
import { Scheduler, start } from './scheduler.js';
import { Timetable } from './timetable.js';
import { Wishes, type Request, type Wish } from './wishes.js';
import { heldText, when } from './wording.js';

interface Displaced {
  reservation: Reservation;
  /** Its new end, unless it is cancelled. */
  until?: number;
}

/** Makes reservations: a place in the queue, which may be granted at once, or a booking. */
@Injectable()
export class Requests {
  constructor(
    private readonly book: ReservationBook,
    private readonly wishes: Wishes,
    private readonly timetable: Timetable,
    private readonly scheduler: Scheduler,
    private readonly edges: EdgeHolds,
    private readonly announcer: Announcer,
  ) {}

  /** Resolves with the reservation's id. With `displace`, a booking cuts short whatever is in its way. */
  async reserve(
    caller: Caller,
    kind: Reservation['kind'],
    request: Request & { displace?: boolean },
  ): Promise<string> {
    const wish = this.wishes.read(caller, kind, request);
    // All that a command's token covers, its command already holds.
    if (caller.credential.reservationId) return caller.credential.reservationId;
    const id = await this.scheduler.withoutGrantsTo(
      kind === 'explicit' && this.automaticHoldsOf(wish.userId).length > 0 ? wish.userId : undefined,
      async () => {
        const made = await this.make(caller, wish, request);
        if (kind === 'explicit') await this.takeOverOwnHolds(made);
        return made;
      },
    );
    await this.scheduler.sweep();
    return id;
  }

  private async make(caller: Caller, wish: Wish, request: Request & { displace?: boolean }): Promise<string> {
    const { kind } = wish;
    const displaced: Displaced[] = [];
    const id = await this.book.change(async (transaction) => {
      const earlier = await this.repeated(transaction, wish);
      if (earlier) return earlier;
      this.assertRoom(wish);
      const asked = request.start ?? (kind === 'maintenance' ? new Date() : undefined);
      if (!asked) return this.enqueue(transaction, caller, wish);
      const span = {
        from: this.wishes.startOf(asked),
        until: request.until?.getTime() ?? asked.getTime() + wish.durationMs,
      };
      return this.bookSlot(transaction, caller, wish, span, request.displace ? displaced : undefined);
    });
    for (const { reservation, until } of displaced) {
      if (until === undefined) this.announcer.ended(reservation, displacing(wish));
      else this.announcer.shortened(reservation, until, displacing(wish));
    }
    return id;
  }

  private automaticHoldsOf(user: string): Reservation[] {
    return this.book
      .all()
      .filter(({ kind, userId, until }) => kind === 'automatic' && userId === user && until > Date.now())
      .toArray();
  }

  /** Without an id of the caller's choosing, the same wish counts as the same request while it is live. */
  private async repeated(
    transaction: Transaction,
    { userId, requestId, fingerprint }: Wish,
  ): Promise<string | undefined> {
    if (requestId === null)
      return this.book.all().find((other) => other.userId === userId && other.fingerprint === fingerprint)
        ?.id;
    const earlier = await transaction.reservation.findFirst({ where: { userId, requestId } });
    if (!earlier || earlier.fingerprint === fingerprint) return earlier?.id;
    throw new BenchgateError(
      'conflict',
      `You have used this request_id for another request, reservation ${earlier.id}.`,
    );
  }

  private assertRoom({ userId }: Wish): void {
    const own = this.book.all().reduce((count, other) => count + Number(other.userId === userId), 0);
    if (own < LIMITS.reservationsPerUser && this.book.size < LIMITS.reservations) return;
    throw new BenchgateError(
      'limit_exceeded',
      `A user may have ${LIMITS.reservationsPerUser} reservations at a time, and the lab ${LIMITS.reservations}.`,
    );
  }

  private async enqueue(transaction: Transaction, caller: Caller, wish: Wish): Promise<string> {
    const isInTheWay = (other: Reservation): boolean =>
      other.kind === 'explicit' &&
      other.state !== 'booked' &&
      belongsTo(other, caller) &&
      benchIdsOf(other).some((id) => wish.wantedIds.includes(id));
    const own = wish.requestId === null ? this.book.all().find(isInTheWay) : undefined;
    if (own) {
      throw new BenchgateError(
        'conflict',
        `You would be waiting behind your own ${own.state} reservation ${own.id}. Use extend_reservation or release_bench; to queue all the same, give a "request_id".`,
      );
    }
    const now = Date.now();
    const data = {
      ...wish,
      state: 'queued',
      wasQueued: true,
      createdAt: new Date(now),
      lapsesAt: new Date(now + Number(wish.patienceMs)),
    } as const;
    return (await transaction.reservation.create({ data })).id;
  }

  /** A user's automatic holds become part of the reservation that they ask for, and nothing is switched off. */
  private async takeOverOwnHolds(id: string): Promise<void> {
    const ownHolds = (reservation: Reservation | undefined): Reservation[] =>
      reservation?.state === 'queued' ? this.automaticHoldsOf(reservation.userId) : [];
    if (ownHolds(this.book.withId(id)).length === 0) return;
    const started = await this.book.change(async (transaction) => {
      const reservation = this.book.withId(id);
      const own = ownHolds(reservation);
      const { at, placements } = this.timetable.planWith(reservation, own);
      const placement = placements.get(id);
      if (!reservation || placement?.from !== at) return undefined;
      const holds = [];
      let until = at + placement.waiter.durationMs;
      for (const benchId of placement.benchIds) {
        const automatic = own.find((candidate) => holdOn(candidate, benchId));
        const hold = automatic && holdOn(automatic, benchId);
        holds.push(
          hold
            ? { ...hold, namedBy: [...hold.namedBy, reservation.tokenId] }
            : newHold(benchId, reservation.tokenId),
        );
        if (!automatic) continue;
        // A job may be counting on the time that it was given.
        if (!reservation.handsOn && this.edges.hasCallsRunning(benchId))
          until = Math.max(until, Math.min(automatic.until, this.timetable.limitOf(automatic).until));
        await endReservation(transaction, automatic, {
          reason: `reservation ${id} took it over`,
          at,
        });
      }
      const change = { reservation, holds, from: at, until };
      await start(transaction, change);
      return change;
    });
    if (started) this.announcer.started(started);
  }

  private async bookSlot(
    transaction: Transaction,
    caller: Caller,
    wish: Wish,
    span: Span,
    displaced?: Displaced[],
  ): Promise<string> {
    if (span.until <= span.from) throw new BenchgateError('invalid_arguments', 'The slot is in the past.');
    const candidates = this.wishes.candidates(caller, wish);
    const obstacles = new Map(
      candidates.map((bench) => [bench, displaced ? undefined : this.obstacle(bench, wish, span)]),
    );
    const chosen = candidates
      .filter((bench) => !obstacles.get(bench))
      .sort(
        (a, b) => Number(Boolean(this.edges.outOfService(a))) - Number(Boolean(this.edges.outOfService(b))),
      )
      .slice(0, wish.count);
    if (chosen.length < wish.count) {
      const reasons = [...obstacles.values()].filter(Boolean).slice(0, 3).join('; ');
      const advice =
        wish.kind === 'maintenance'
          ? 'Choose another time, or set "displace".'
          : 'Choose another time; list_reservations shows what is taken.';
      throw new BenchgateError('bench_reserved', `That slot is not free: ${reasons}. ${advice}`);
    }
    for (const other of new Set(chosen.flatMap((bench) => this.overlapping(bench, span)))) {
      const keepsAPart = other.from < span.from;
      const cut = {
        endsAt: new Date(span.from),
        endReason: displacing(wish),
      };
      await (keepsAPart
        ? transaction.reservation.update({ where: { id: other.id }, data: cut })
        : endReservation(transaction, other, { reason: displacing(wish) }));
      displaced?.push({ reservation: other, until: keepsAPart ? span.from : undefined });
    }
    const holds = chosen.map(({ id }) => newHold(id, wish.tokenId));
    const times = { startsAt: new Date(span.from), endsAt: new Date(span.until) };
    return (await transaction.reservation.create({ data: { ...wish, ...times, state: 'booked', holds } })).id;
  }

  private overlapping({ id }: Bench, { from, until }: Span): Reservation[] {
    return this.book.on(id).filter((other) => other.from < until && from < other.until);
  }

  /** The user's own automatic hold gives way, unless it is at work. Whoever is next in the queue does not, or booking would jump it. */
  private obstacle(bench: Bench, wish: Wish, span: Span): string | undefined {
    const overlapping = this.overlapping(bench, span);
    const other = overlapping.find(({ kind, userId }) => kind !== 'automatic' || userId !== wish.userId);
    if (other) return heldText(bench, other);
    const [own] = overlapping;
    const isAtWork =
      this.edges.hasCallsRunning(bench.id) || (wish.kind === 'explicit' && span.from <= Date.now());
    if (own && isAtWork)
      return `your own hold on ${bench.name} would be cut off and its safe state run; without "start", it becomes the reservation`;
    const next = this.timetable.plan.next.get(bench.id);
    if (!next || wish.kind === 'maintenance') return undefined;
    const until = next.from + next.waiter.durationMs;
    return next.from < span.until && span.from < until
      ? `the next in the queue is to have ${bench.name} until ${when(until)}`
      : undefined;
  }
}

function displacing({ kind, user, note }: Wish): string {
  if (kind !== 'maintenance') return `a booking by ${user} begins`;
  return `${user} needs the bench for maintenance${note && ` (${note})`}`;
}
