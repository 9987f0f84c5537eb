import { allocate } from '../../dist/apps/gateway/src/reservations/allocator.js';
import { Lab } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { round } from './calls.ts';
import { seededPicker } from './history-rows.ts';
import { percentile } from './load.ts';

const MINUTE = 60_000;

/** A handover from end to end, and the allocator on a large lab. */
export async function reservations(scratch: Scratch): Promise<void> {
  console.log('\nOne allocation, with an expected start for every waiter');
  console.table({
    '50 benches, 500 waiters': allocations(50, 500, 10),
    '500 benches, 5000 waiters, 10 pools': allocations(500, 5000, 10),
    '500 benches, 5000 waiters, one pool': allocations(500, 5000, 1),
    '1 bench, 5000 waiters': allocations(1, 5000, 1),
  });

  const [postgres, embedded] = [
    await Lab.start(scratch, { command: 'demo' }),
    await Lab.start(scratch, { command: 'demo', embedded: true }),
  ];
  const rows = { Postgres: await handovers(postgres), embedded: await handovers(embedded) };
  await fillQueue(postgres, 5000);
  console.log("\nFrom sending a release to the answer to the next holder's first write");
  console.table({ ...rows, 'Postgres, 5000 waiting': await handovers(postgres) });
}

async function handovers(lab: Lab): Promise<object> {
  const tokens = [lab.tokens.engineer1, lab.tokens.engineer2];
  const times = [];
  await lab.reserve({ bench: 'fpga-1' }, tokens[0]);
  for (let turn = 0; turn < 60; turn++) {
    const [holder, next] = [tokens[turn % 2], tokens[1 - (turn % 2)]];
    const { id } = await lab.reserve({ bench: 'fpga-1' }, next);
    const granted = lab.reservation(id, next, 'wait_seconds=30');
    const start = performance.now();
    const released = lab.release({}, holder);
    await granted;
    const { error } = await lab.call('counters__counter2_step', { direction: 'up' }, next);
    if (error) throw new Error(error.message);
    times.push(performance.now() - start);
    await released;
  }
  await lab.release({}, tokens[0]);
  return spread(times.slice(10));
}

/** For the demo's other bench. */
async function fillQueue(lab: Lab, waiters: number): Promise<void> {
  await lab.reserve({ bench: 'fpga-2' });
  for (let user = 0; user < waiters / 500; user++) {
    const token = await lab.service(`queuer-${user}`);
    for (let n = 0; n < 500; n++) {
      const { error } = await lab.reserve(
        { bench: 'fpga-2', request_id: String(n), patience_minutes: 600 },
        token,
      );
      if (error) throw new Error(error.message);
    }
  }
}

/** Most benches are held and have bookings. A third of the waiters name a bench; a tenth need up to four. */
function allocations(benches: number, waiting: number, pools: number): object {
  const pick = seededPicker(3);
  const ids = Array.from({ length: benches }, () => crypto.randomUUID());
  const taken = new Map(
    ids.map((id) => {
      const spans = pick(10) ? [{ from: -1, until: pick(120 * MINUTE) }] : [];
      for (let day = 0; day < pick(4); day++) {
        const from = (day * 1440 + 180 + pick(600)) * MINUTE;
        spans.push({ from, until: from + 120 * MINUTE });
      }
      return [id, spans];
    }),
  );
  const pooled = Array.from({ length: pools }, (_, pool) =>
    ids.filter((_id, index) => index % pools === pool),
  );
  const waiters = Array.from({ length: waiting }, (_, n) => {
    const candidates = pick(3) ? pooled[pick(pools)] : [ids[pick(benches)]];
    const count = pick(10) ? 1 : Math.min(2 + pick(3), candidates.length);
    const barred = ids[benches + 1 - pick(benches)];
    return {
      id: String(n),
      priority: pick(3),
      since: -pick(60 * MINUTE),
      durationMs: (5 + pick(120)) * MINUTE,
      count,
      candidates,
      mayUse: (id) => id !== barred,
    };
  });
  return spread(
    Array.from({ length: 20 }, () => {
      const start = performance.now();
      if (allocate(0, taken, waiters).length !== waiting) throw new Error('A waiter was lost');
      return performance.now() - start;
    }),
  );
}

function spread(times: number[]): object {
  return { 'p50 ms': round(percentile(times, 50)), 'p95 ms': round(percentile(times, 95)) };
}
