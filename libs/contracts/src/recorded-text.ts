import { LIMITS } from './limits.js';

/** Text as the journal and the audit history keep it: shortened, and without what Postgres cannot store. */
export function recordedText(text: string, limit: number = LIMITS.recordedResultCharacters): string {
  if (text.length <= limit && text.isWellFormed() && !text.includes('\0')) return text;
  // Quoting shows a NUL or a lone surrogate as its escape.
  const visible = text
    .slice(0, limit + 1)
    .replace(/[\0\p{Surrogate}]/gu, (unit) => JSON.stringify(unit).slice(1, -1));
  // A copy, since a slice would keep a large result alive.
  return Buffer.from(visible.length > limit ? `${visible.slice(0, limit - 1)}…` : visible).toString();
}
