import { InvalidArgumentError } from 'commander';
import { parseDuration } from '#contracts/duration';
import { parseLabels } from '#rules/labels';

/** Separated by commas, or given by repeating the flag. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

export function labels(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  return parseLabels([...Object.entries(earlier).map((label) => label.join('=')), ...list(text)]);
}

export function number(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number.');
  return Number(text);
}

/** In milliseconds. */
export function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError('Give a duration such as 90s, 30m or 2h.');
  return milliseconds;
}

export function onOrOff(text: string): boolean {
  if (!['on', 'off'].includes(text)) throw new InvalidArgumentError('Give on or off.');
  return text === 'on';
}

/** An ISO date or time. One without a zone is read in this machine's. */
export function time(text: string): string {
  const [, date, clock = '00:00', zone = ''] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i.exec(text.trim()) ??
    [];
  const parsed = new Date(`${String(date)}T${clock}${zone.toUpperCase()}`);
  // JavaScript reads 30 February as a day in March.
  if (
    Number.isNaN(parsed.getTime()) ||
    !new Date(`${String(date)}T00:00Z`).toISOString().startsWith(String(date))
  ) {
    throw new InvalidArgumentError('Give a time such as 2027-01-02 15:00.');
  }
  return parsed.toISOString();
}

/** A time, or how long ago, as in `2h`. */
export function pastTime(text: string): string {
  const ago = parseDuration(text);
  return ago === undefined ? time(text) : new Date(Date.now() - ago).toISOString();
}
