import { MINUTE_MS } from '../parts/time';

export interface Span {
  from: number;
  until: number;
}

/** By the viewer's calendar, in which a day may have 23 or 25 hours. */
export function localTime(day: number, days: number, hours = 0): number {
  const date = new Date(day);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days, hours).getTime();
}

/** What a drag between two times books: whole steps, at least one, and nothing that is past. */
export function dragged(
  a: number,
  b: number,
  view: Span,
  stepMinutes: number,
  now: number,
): Span | undefined {
  const step = stepMinutes * MINUTE_MS;
  const snapped = (time: number): number =>
    view.from + Math.round((Math.min(Math.max(time, view.from), view.until) - view.from) / step) * step;
  const from = snapped(Math.min(a, b));
  const until = Math.max(snapped(Math.max(a, b)), from + step);
  return until > now ? { from: Math.max(from, now), until } : undefined;
}
