/** After this long in the queue a waiter counts as highest in priority, so that nobody waits for ever. */
export const OVERDUE_MS = 8 * 60 * 60_000;

export interface Span {
  from: number;
  until: number;
}

export interface Waiter {
  id: string;
  priority: number;
  since: number;
  durationMs: number;
  /** How many of the candidates it needs, all at once. */
  count: number;
  /** Among equals the first is preferred. Waiters that share one array are placed more quickly. */
  candidates: readonly string[];
  mayUse(benchId: string): boolean;
}

export interface Placement {
  waiter: Waiter;
  /** 1 if nobody ahead wants the same bench. */
  position: number;
  /** Absent while too few of the candidates are in service. */
  from?: number;
  benchIds: string[];
}

interface Lane {
  id: string;
  /** In order, and not touching. Absent for a bench that is out of service. */
  taken?: Span[];
  wantedBy: number;
}

/**
 * Pencils each waiter in, by priority and then age, at the earliest time that delays nobody ahead and no
 * booking. Those placed at `now` can be granted. `taken` has the benches that are in service.
 */
export function allocate(now: number, taken: ReadonlyMap<string, Span[]>, waiters: Waiter[]): Placement[] {
  const lanes = new Map<string, Lane>();
  for (const [id, spans] of taken) lanes.set(id, { id, taken: spans.reduce(withSpan, []), wantedBy: 0 });
  const laneOf = (id: string): Lane => remembered(lanes, id, () => ({ id, wantedBy: 0 }));
  const shared = new Map<readonly string[], Lane[]>();
  const rank = ({ priority, since }: Waiter): number =>
    now - since >= OVERDUE_MS ? Number.MAX_SAFE_INTEGER : priority;

  return waiters
    .toSorted((a, b) => rank(b) - rank(a) || a.since - b.since || (a.id < b.id ? -1 : 1))
    .map((waiter) => {
      const candidates = remembered(shared, waiter.candidates, () => waiter.candidates.map(laneOf));
      const fit = earliestFit(now, waiter, candidates);
      for (const lane of candidates) lane.wantedBy += 1;
      const position = (fit?.lanes ?? candidates).reduce((most, lane) => Math.max(most, lane.wantedBy), 1);
      if (!fit) return { waiter, position, benchIds: [] };
      const span = { from: fit.from, until: fit.from + waiter.durationMs };
      for (const lane of fit.lanes) lane.taken = withSpan(lane.taken ?? [], span);
      return { waiter, position, from: fit.from, benchIds: fit.lanes.map(({ id }) => id) };
    });
}

function earliestFit(
  now: number,
  waiter: Waiter,
  candidates: Lane[],
): { from: number; lanes: Lane[] } | undefined {
  for (let from = now; ;) {
    const soonest: { lane: Lane; from: number }[] = [];
    let toBeat = Infinity;
    for (const lane of candidates) {
      const start = lane.taken ? firstGap(lane.taken, from, waiter.durationMs) : Infinity;
      if (start >= toBeat || !waiter.mayUse(lane.id)) continue;
      soonest.splice(soonest.findLastIndex((other) => other.from <= start) + 1, 0, { lane, from: start });
      soonest.length = Math.min(soonest.length, waiter.count);
      toBeat = soonest[waiter.count - 1]?.from ?? Infinity;
    }
    if (toBeat === Infinity) return undefined;
    if (soonest[0]?.from === toBeat) return { from: toBeat, lanes: soonest.map(({ lane }) => lane) };
    // By the time the last is free, the first may be taken again.
    from = toBeat;
  }
}

function firstGap(taken: Span[], from: number, durationMs: number): number {
  for (const span of taken) {
    if (span.from >= from + durationMs) break;
    if (span.until > from) from = span.until;
  }
  return from;
}

function withSpan(taken: Span[], added: Span): Span[] {
  const before = taken.filter(({ until }) => until < added.from);
  const after = taken.filter(({ from }) => from > added.until);
  const touching = [added, ...taken.slice(before.length, taken.length - after.length)];
  const from = Math.min(...touching.map((span) => span.from));
  return [...before, { from, until: Math.max(...touching.map((span) => span.until)) }, ...after];
}

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = make()));
  return value;
}
