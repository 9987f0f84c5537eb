import { expect, it } from 'vitest';
import { firstIdAt, isEntryId, nextEntryId } from './entry-id.js';

it('makes ids that keep their order within a millisecond, and when the clock steps back', () => {
  const now = Date.now();
  const ids = [...Array(5000).fill(now), now - 1000, now + 5].map(nextEntryId);
  expect(ids.every(isEntryId)).toBe(true);
  expect(ids).toEqual(ids.toSorted());
  expect(ids[0].replaceAll('-', '') > firstIdAt(new Date(now))).toBe(true);
  expect(ids[0].replaceAll('-', '') < firstIdAt(new Date(now + 1))).toBe(true);
});
