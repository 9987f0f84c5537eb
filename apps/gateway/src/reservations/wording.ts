import { BenchgateError } from '#contracts/errors';
import { safeStepsOf } from '#rules/safe-states';
import type { Bench } from '../links/benches.js';
import { MINUTE_MS, type Reservation } from './reservation.js';

const STEPS_SHOWN = 8;

/** With how far off it is, since an AI seldom knows what time it is. */
export function when(time: number): string {
  const seconds = Math.round((time - Date.now()) / 1000);
  const size = Math.abs(seconds);
  const span =
    size < 120 ? `${size} s` : size < 7200 ? `${Math.round(size / 60)} min` : `${Math.round(size / 3600)} h`;
  return `${new Date(time).toISOString().slice(0, 19)}Z (${seconds < 0 ? `${span} ago` : `in ${span}`})`;
}

export function wholeMinutes(milliseconds: number): number {
  return Math.max(0, Math.floor(milliseconds / MINUTE_MS));
}

/** When a hold ends, and what is switched off then. */
export function endingText(subject: string, benches: Bench[], until: number): string {
  const steps = benches.flatMap((bench) =>
    safeStepsOf(bench).map((step) => (benches.length > 1 ? `${bench.name}/${step}` : step)),
  );
  const more = steps.length > STEPS_SHOWN ? `, and ${steps.length - STEPS_SHOWN} more` : '';
  const then =
    steps.length > 0
      ? `Then the safe state runs: ${steps.slice(0, STEPS_SHOWN).join(', ')}${more}.`
      : 'There is no safe state, so nothing is switched off then.';
  return `${subject} on ${benches.map(({ name }) => name).join(', ')} ends at ${when(until)}. ${then}`;
}

export function heldText(
  { name }: Bench,
  { user, kind, handsOn, until, note, state, from }: Reservation,
): string {
  const how = kind === 'maintenance' ? ' for maintenance' : kind === 'command' ? ' for a command' : '';
  const what =
    state === 'booked' && from > Date.now()
      ? `booked from ${when(from)}`
      : handsOn
        ? 'held hands-on'
        : 'held';
  const renews = kind === 'automatic' ? ', or longer while it is used and nobody waits' : '';
  return `${name} is ${what} by ${user}${how} until ${when(until)}${renews}${note && ` (note: ${JSON.stringify(note)})`}`;
}

export function benchReserved(bench: Bench, why: string): BenchgateError {
  return new BenchgateError(
    'bench_reserved',
    `${why}. Nothing was run. To queue for it, call reserve_bench with {"bench":"${bench.name}"}; list_benches shows what is free.`,
  );
}
