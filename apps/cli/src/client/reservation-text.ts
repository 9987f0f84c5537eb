import { labelsText, table } from './output.js';

export interface Reservation {
  id: string;
  state: 'queued' | 'booked' | 'active' | 'ended';
  benches: string[];
  labels?: Record<string, string>;
  kinds?: string[];
  user: string;
  kind: string;
  handsOn?: boolean;
  guests?: string[];
  note?: string;
  startsAt?: string;
  endsAt?: string;
  position?: number;
  expectedStart?: string;
  waitingFor?: string;
  endReason?: string;
  next?: string;
}

/** In this machine's zone, in the form that the flags take. */
export function localTime(time?: string): string {
  return time === undefined
    ? ''
    : new Date(time).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' });
}

function benchesText({ benches, labels = {}, kinds = [] }: Reservation): string {
  return benches.join(', ') || ['any', labelsText(labels), ...kinds].filter(Boolean).join(' ');
}

export function stateText(reservation: Reservation): string {
  const { id, state, startsAt, endsAt, position, expectedStart, waitingFor, endReason } = reservation;
  const benches = benchesText(reservation);
  const waiting = waitingFor ? ` Waiting because: ${waitingFor}.` : '';
  if (state === 'active') return `You hold ${benches} until ${localTime(endsAt)} (reservation ${id}).`;
  if (state === 'booked')
    return `Booked ${benches} from ${localTime(startsAt)} to ${localTime(endsAt)} (reservation ${id}).${waiting}`;
  if (state === 'ended') return `Reservation ${id} of ${benches} has ended: ${String(endReason)}.`;
  const expected = expectedStart ? `, expected at ${localTime(expectedStart)}` : '';
  return `Queued for ${benches} at position ${String(position)}${expected} (reservation ${id}).${waiting}`;
}

export function showReservation(reservation: Reservation): string {
  const { state, next, guests } = reservation;
  const advice = state === 'queued' ? 'Run this again to keep the place, or add --wait.' : next;
  return [stateText(reservation), guests && `Guests: ${guests.join(', ')}.`, advice]
    .filter(Boolean)
    .join('\n');
}

export function showReservations(reservations: Reservation[]): string {
  return table(
    ['ID', 'BENCHES', 'STATE', 'USER', 'KIND', 'FROM', 'UNTIL', 'NOTE'],
    reservations.map((each) => [
      each.id,
      benchesText(each),
      each.state === 'queued' ? `queued (${String(each.position)})` : each.state,
      [each.user, ...(each.guests ?? [])].join(' + '),
      each.handsOn ? `${each.kind}, hands-on` : each.kind,
      localTime(each.startsAt ?? each.expectedStart),
      localTime(each.endsAt),
      each.note,
    ]),
  );
}
