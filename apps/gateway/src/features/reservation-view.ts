import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Catalog } from '../catalog/catalog.js';
import type { Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import { EdgeHolds } from '../reservations/edge-holds.js';
import { holdOn, ReservationBook } from '../reservations/reservation-book.js';
import { benchIdsOf, MINUTE_MS, PRIORITIES, type Reservation } from '../reservations/reservation.js';
import { Timetable } from '../reservations/timetable.js';
import { endingText, heldText, wholeMinutes } from '../reservations/wording.js';
import { ReservationKind, ReservationState } from '../storage/generated/client.js';

const REASONS_SHOWN = 3;

export const reservationSchema = z.object({
  id: z.string(),
  bench: z.string().nullable().describe('The first of `benches`; null while a request by labels is queued.'),
  state: z.enum(ReservationState),
  benches: z.array(z.string()),
  labels: z.record(z.string(), z.string()).optional(),
  kinds: z.array(z.string()).optional(),
  user: z.string(),
  kind: z.enum(ReservationKind),
  handsOn: z.boolean().optional(),
  priority: z.enum(PRIORITIES).optional(),
  guests: z.array(z.string()).optional(),
  note: z.string().optional(),
  minutes: z.number(),
  startsAt: z.date().optional(),
  endsAt: z.date().optional(),
  position: z.number().optional().describe('In the queue; 1 is next.'),
  expectedStart: z.date().optional().describe('If everyone ahead uses all of their time, and no more.'),
  waitingFor: z.string().optional(),
  endReason: z.string().optional(),
  next: z.string().optional().describe('What its user should know or do.'),
});

export type ShownReservation = z.input<typeof reservationSchema>;

/** A reservation as people and AIs read it. */
@Injectable()
export class ReservationView {
  constructor(
    private readonly book: ReservationBook,
    private readonly timetable: Timetable,
    private readonly edges: EdgeHolds,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
  ) {}

  /** It names only the benches that the caller may see. */
  show(caller: Caller, reservation: Reservation): ShownReservation {
    const { id, state, user, kind, handsOn, guests, note, selector, from, until, durationMs, endReason } =
      reservation;
    const benches = this.benchesOf(caller, reservation);
    const placement = state === 'queued' ? this.timetable.plan.placements.get(id) : undefined;
    const hasTimes = Number.isFinite(until);
    const isWaiting = state === 'queued' || (state === 'booked' && from <= Date.now());
    return {
      id,
      bench: benches[0]?.name ?? null,
      state,
      benches: benches.map(({ name }) => name),
      labels: selector?.labels,
      kinds: selector?.kinds,
      user,
      kind,
      handsOn: handsOn || undefined,
      priority: state === 'queued' ? PRIORITIES[reservation.priority] : undefined,
      guests: guests.length > 0 ? guests : undefined,
      note: note || undefined,
      minutes: Number(((hasTimes ? until - from : durationMs) / MINUTE_MS).toFixed(2)),
      startsAt: hasTimes ? new Date(from) : undefined,
      endsAt: hasTimes ? new Date(until) : undefined,
      position: placement?.position,
      expectedStart: placement?.from === undefined ? undefined : new Date(placement.from),
      waitingFor: isWaiting ? this.waitingFor(caller, reservation, placement?.benchIds ?? []) : undefined,
      endReason: endReason ?? undefined,
    };
  }

  /** For the user who has just asked after it, or changed it. */
  advise(caller: Caller, reservation: Reservation): ShownReservation {
    return {
      ...this.show(caller, reservation),
      next: this.next(reservation, this.benchesOf(caller, reservation)),
    };
  }

  private benchesOf(caller: Caller, reservation: Reservation): Bench[] {
    return this.benches
      .withIds(benchIdsOf(reservation))
      .filter((bench) => this.catalog.showsBench(caller, bench));
  }

  private waitingFor(caller: Caller, reservation: Reservation, pencilled: string[]): string {
    const reasons = (pencilled.length > 0 ? pencilled : this.timetable.benchesConcerned(reservation))
      .values()
      .flatMap((id) => this.benches.withIds([id]))
      .filter((bench) => this.catalog.showsBench(caller, bench))
      .flatMap((bench) => [this.obstacle(bench, reservation)].filter(Boolean));
    return (
      reasons.take(REASONS_SHOWN).toArray().join('; ') ||
      'those ahead in the queue, or a device that is not ready'
    );
  }

  private obstacle(bench: Bench, waiting: Reservation): string | undefined {
    const outOfService = this.edges.outOfService(bench);
    if (outOfService) return `${bench.name} ${outOfService}`;
    const holder = this.book.holderOf(bench.id);
    const isOwn = holder?.kind === 'automatic' && holder.userId === waiting.userId;
    if (holder && holder.id !== waiting.id)
      return heldText(bench, holder) + (isOwn ? ', which you can end with "benchgate release"' : '');
    if (!this.edges.settled(bench.id)) return `${bench.name} is being made safe`;
    const [booking] = this.book.on(bench.id);
    if (holder || !booking || booking.from >= Date.now() + waiting.durationMs) return undefined;
    return `${heldText(bench, booking)}, which leaves ${wholeMinutes(booking.from - Date.now())} minutes now`;
  }

  private next(reservation: Reservation, benches: Bench[]): string | undefined {
    const { state, kind, handsOn, until, patienceMs, holds } = reservation;
    const confirmed = benches.every((bench) => {
      const status = this.edges.settled(bench.id);
      return status && (status.hold?.id === holdOn(reservation, bench.id)?.id) === (state === 'active');
    });
    if (state === 'booked') return undefined;
    if (state === 'queued') {
      if (kind === 'command') return undefined;
      return `Call reserve_bench again with the same arguments to see whether it is yours; "wait_seconds" waits for it. The place is lost if you do not ask within ${Number((Number(patienceMs) / MINUTE_MS).toFixed(2))} minutes.`;
    }
    if (state === 'active') {
      if (handsOn)
        return confirmed
          ? 'The edge has let go of its devices.'
          : 'DO NOT TOUCH THE BENCH YET: its edge has not confirmed that it has let go of its devices.';
      return endingText('Your hold', benches, until);
    }
    if (holds.length === 0) return undefined;
    const quarantined = benches.find(({ quarantine }) => quarantine);
    if (quarantined) return `${quarantined.name} is quarantined. ${String(quarantined.quarantine)}`;
    return confirmed ? undefined : 'The edge has not yet confirmed that the safe state has run.';
  }
}
