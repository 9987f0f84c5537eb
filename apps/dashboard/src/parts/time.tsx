import type { ReactNode } from 'react';
import { Store, useStore } from '../live/store';

export const MINUTE_MS = 60_000;

const clock = new Store(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const TIME_WITH_SECONDS = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

export const ZONE = TIME.resolvedOptions().timeZone;

export function useMinute(): number {
  return useStore(clock, (now) => now - (now % MINUTE_MS));
}

/** In the viewer's zone, with the day unless that is today. */
export function timeText(time: string | number, withSeconds = false): string {
  const [date, now] = [new Date(time), new Date()];
  const text = (withSeconds ? TIME_WITH_SECONDS : TIME).format(date);
  if (date.toDateString() === now.toDateString()) return text;
  return `${(date.getFullYear() === now.getFullYear() ? DAY : DATE).format(date)}, ${text}`;
}

export function spanText(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (seconds < 120) return `${seconds} s`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  return minutes < 60
    ? `${minutes} min`
    : `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ''}`;
}

export function TimeLeft({ until }: { until: string }): ReactNode {
  const text = useStore(clock, () => spanText(Date.parse(until) - Date.now()));
  return (
    <time dateTime={until} title={timeText(until)} className="nowrap">
      {text} left
    </time>
  );
}

export function TimeAgo({ since }: { since: string }): ReactNode {
  const text = useStore(clock, (now) => spanText(now - Date.parse(since)));
  return (
    <time dateTime={since} title={timeText(since, true)} className="nowrap">
      {text} ago
    </time>
  );
}

/** As a `datetime-local` field has it. */
export function localInput(time: number): string {
  if (Number.isNaN(time)) return '';
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16);
}
