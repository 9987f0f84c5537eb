import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { allocate, OVERDUE_MS, type Placement, type Span, type Waiter } from './allocator.ts';

const BENCHES = ['a', 'b', 'c', 'd'];
const NOW = 1000;
const RUNS = { seed: 4, numRuns: 500 };

const spans = fc
  .array(fc.record({ gap: fc.nat(20), length: fc.integer({ min: 1, max: 20 }) }), { maxLength: 4 })
  .map((parts) => {
    let time = NOW - 10;
    return parts.map(({ gap, length }) => ({ from: (time += gap), until: (time += length) }));
  });
const labs = fc.dictionary(fc.constantFrom(...BENCHES), spans).map((taken) => new Map(Object.entries(taken)));
const wish = fc.record({
  priority: fc.nat(2),
  since: fc.nat(NOW),
  durationMs: fc.integer({ min: 1, max: 30 }),
  count: fc.integer({ min: 1, max: 3 }),
  candidates: fc.shuffledSubarray(BENCHES, { minLength: 1 }),
  barred: fc.subarray(BENCHES, { maxLength: 1 }),
});
const toWaiter = ({ barred = [], ...rest }: any, index: number): Waiter => ({
  id: `w${index}`,
  priority: 1,
  since: index,
  count: 1,
  candidates: ['a'],
  mayUse: (id) => !barred.includes(id),
  ...rest,
});
const queues = fc.array(wish, { maxLength: 12 }).map((wishes) => wishes.map(toWaiter));

const spanOf = ({ from, waiter }: Placement): Span => ({ from, until: from + waiter.durationMs });
const overlap = (a: Span, b: Span) => a.from < b.until && b.from < a.until;

it('places each waiter, in order, at the first moment at which nothing booked or placed is in the way', async () => {
  await fc.assert(
    fc.property(labs, queues, (taken, waiters) => {
      const busy = structuredClone(taken);
      const placements = allocate(NOW, taken, waiters);
      const keys = placements.map(({ waiter }) => waiter.since - 10_000 * waiter.priority);
      expect(keys).toEqual(keys.toSorted((a, b) => a - b));
      expect(placements).toHaveLength(waiters.length);
      for (const placement of placements) {
        const { candidates, mayUse, count, durationMs } = placement.waiter;
        const freeAt = (from: number) =>
          candidates.filter(
            (id) =>
              mayUse(id) && busy.get(id)?.every((span) => !overlap(span, { from, until: from + durationMs })),
          );
        let first = NOW;
        while (first < 2000 && freeAt(first).length < count) first++;
        expect(placement.from).toBe(first < 2000 ? first : undefined);
        expect(new Set(placement.benchIds).size).toBe(first < 2000 ? count : 0);
        expect(freeAt(first)).toEqual(expect.arrayContaining(placement.benchIds));
        for (const id of placement.benchIds) busy.get(id).push(spanOf(placement));
      }
    }),
    RUNS,
  );
});

it('changes nothing that it is given, and does not depend on the order of the waiters', async () => {
  await fc.assert(
    fc.property(labs, queues, (taken, waiters) => {
      const before = structuredClone(taken);
      expect(allocate(NOW, taken, waiters.toReversed())).toEqual(allocate(NOW, taken, waiters));
      expect(taken).toEqual(before);
    }),
    RUNS,
  );
});

/** Runs a lab in which a newcomer arrives at every step, and gives the time at which `watched` is granted. */
function grantTime(
  bookings: Map<string, Span[]>,
  watched: Waiter,
  newcomers: object[],
  stepMs: number,
): number {
  const taken = new Map(BENCHES.map((id) => [id, [...(bookings.get(id) ?? [])]]));
  let waiters = [watched];
  for (let step = 0; step < 150; step++) {
    const now = NOW + step * stepMs;
    waiters.push(toWaiter({ ...newcomers[step % newcomers.length], since: now }, step + 1));
    for (const placement of allocate(now, taken, waiters).filter(({ from }) => from === now)) {
      for (const id of placement.benchIds) {
        expect(taken.get(id).filter((span) => overlap(span, spanOf(placement)))).toEqual([]);
        taken.get(id).push(spanOf(placement));
      }
      if (placement.waiter === watched) return now;
      waiters = waiters.filter((waiter) => waiter !== placement.waiter);
    }
  }
  return Infinity;
}

it('keeps the start that it told a waiter, however many of no higher priority come later', async () => {
  await fc.assert(
    fc.property(labs, fc.array(wish, { minLength: 1, maxLength: 5 }), (bookings, newcomers) => {
      const watched = toWaiter({ priority: 2, count: 4, candidates: BENCHES, durationMs: 25 }, 0);
      const taken = new Map(BENCHES.map((id) => [id, bookings.get(id) ?? []]));
      const [{ from }] = allocate(NOW, taken, [watched]);
      fc.pre(from < NOW + 150);
      expect(grantTime(bookings, watched, newcomers, 1)).toBe(from);
    }),
    { ...RUNS, numRuns: 60 },
  );
});

it('serves a low priority in the end, under an endless stream of high ones', () => {
  const hour = 3_600_000;
  const watched = toWaiter({ priority: 0, since: NOW, durationMs: hour }, 0);
  expect(grantTime(new Map(), watched, [{ priority: 2, durationMs: hour }], hour)).toBe(NOW + OVERDUE_MS);
});

it('counts as ahead only those who want the same bench', () => {
  const waiters = [['a'], ['b'], ['a'], ['gone'], ['gone']].map((candidates, n) =>
    toWaiter({ candidates, durationMs: 5 }, n),
  );
  const taken = new Map([
    ['a', [{ from: 0, until: 2000 }]],
    ['b', []],
  ]);
  expect(allocate(NOW, taken, waiters).map(({ position, from }) => [position, from])).toEqual([
    [1, 2000],
    [1, NOW],
    [2, 2005],
    [1, undefined],
    [2, undefined],
  ]);
});
