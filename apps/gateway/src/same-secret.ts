import { hash, timingSafeEqual } from 'node:crypto';

/** By their hashes, so that the time of the comparison tells nothing. */
export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', expected, 'buffer'));
}
