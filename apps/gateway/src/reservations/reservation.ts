import { z } from 'zod';
import type { Caller } from '../identity/caller.js';
import type { Reservation as Row } from '../storage/generated/client.js';

export const MINUTE_MS = 60_000;
export const PRIORITIES = ['low', 'normal', 'high'] as const;

const holdsSchema = z.array(
  z.object({
    /** What the edge knows it by. It stays when an automatic hold becomes part of an explicit reservation. */
    id: z.string(),
    benchId: z.string(),
    /** The tokens for which this bench is the one meant when a call names none. */
    namedBy: z.array(z.string()),
  }),
);

const selectorSchema = z.object({
  labels: z.record(z.string(), z.string()),
  kinds: z.array(z.string()),
  /** The asking credential's patterns. */
  benches: z.array(z.string()),
});

/** One bench's part in a reservation that is booked or active. */
export type Hold = z.output<typeof holdsSchema>[number];

/** Which benches will do, for a request that names none. */
export type Selector = z.output<typeof selectorSchema>;

export type Reservation = Omit<Row, 'holds' | 'selector' | 'startsAt' | 'endsAt'> & {
  holds: Hold[];
  selector?: Selector;
  /** Infinity while it is queued. */
  from: number;
  until: number;
};

export function fromRow({ holds, selector, startsAt, endsAt, ...row }: Row): Reservation {
  return {
    ...row,
    holds: holdsSchema.parse(holds),
    selector: selector === null ? undefined : selectorSchema.parse(selector),
    from: startsAt?.getTime() ?? Infinity,
    until: endsAt?.getTime() ?? Infinity,
  };
}

/** Those that it has, or while it is queued those that it named. */
export function benchIdsOf({ holds, wantedIds }: Reservation): string[] {
  return holds.length > 0 ? holds.map(({ benchId }) => benchId) : wantedIds;
}

/** A command's reservation belongs to the token made for it, and that token to nothing else. */
export function belongsTo(reservation: Reservation, { user, credential }: Caller): boolean {
  if (credential.reservationId) return credential.reservationId === reservation.id;
  return reservation.userId === user.id && reservation.kind !== 'command';
}

export function admits(reservation: Reservation, caller: Caller): boolean {
  if (reservation.handsOn) return false;
  const isGuest = !caller.credential.reservationId && reservation.guests.includes(caller.user.name);
  return isGuest || belongsTo(reservation, caller);
}
