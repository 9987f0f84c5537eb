import { loadavg } from 'node:os';
import type { Scratch } from '../support/scratch.ts';
import { READ, round, WRITE } from './calls.ts';
import { LargeLab } from './large-lab.ts';
import { ERAS, percentile } from './load.ts';
import { steadyCalls } from './steady-calls.ts';

const CALLERS = 20;
const CALLS_PER_SECOND = 200;
const SOAK_ROWS = 10;

/** A large lab's memory, and how soon it is whole again after the gateway restarts. */
export async function scale(scratch: Scratch): Promise<void> {
  const large = await LargeLab.start(scratch);
  const { lab } = large;
  console.table({ 'Set up': await underCalls(large, 10) });
  const rows: Record<string, object> = {};
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    const { links } = large;
    await lab.gateway.stop(signal);
    const start = performance.now();
    const seconds = () => round((performance.now() - start) / 1000);
    await lab.startGateway();
    const ready = seconds();
    const [online, listening] = await Promise.all([
      large.allOnline().then(seconds),
      large.allListening().then(seconds),
    ]);
    rows[`After ${signal}`] = {
      'ready s': ready,
      'all online s': online,
      'all listening s': listening,
      'gateway CPU s': large.cpuSeconds(),
      links: large.links - links,
      ...(await underCalls(large, 10)),
    };
  }
  console.table(rows);
}

/** The same lab under steady calls, for SOAK_SECONDS. */
export async function soak(scratch: Scratch): Promise<void> {
  const seconds = Number(process.env.SOAK_SECONDS ?? 30);
  if (!(seconds >= SOAK_ROWS)) throw new Error(`SOAK_SECONDS must be a number, at least ${SOAK_ROWS}`);
  const large = await LargeLab.start(scratch);
  const { links } = large;
  const heap = await large.heapMb();
  const rows: Record<string, object> = {};
  for (let row = 1; row <= SOAK_ROWS; row++)
    rows[`${(row * seconds) / SOAK_ROWS} s`] = await underCalls(large, seconds / SOAK_ROWS);
  console.table(rows);
  // Only at the ends, since a forced collection would flatter the resident memory.
  console.log(`Heap after a collection: ${heap} MB before, ${await large.heapMb()} MB after`);
  const listening = large.clients.filter((client) => client.listening).length;
  console.log(`${large.links - links} links were renewed, and ${listening} clients are listening`);
}

/** Half of the callers read from the free benches in turn, and the others each write to a bench that they hold. */
async function underCalls(large: LargeLab, seconds: number): Promise<object> {
  const { lab, tokens, counters } = large;
  const callers = Array.from({ length: CALLERS }, (_, n) => {
    const writes = n % 4 < 2;
    const { tool, args } = writes ? WRITE : READ;
    const benches = writes ? [counters[n]] : counters.slice(CALLERS);
    const workAt = (turn: number) => ({
      tool,
      args: { ...args, bench: benches[(n * 97 + turn) % benches.length] },
    });
    const pace = { perSecond: CALLS_PER_SECOND / CALLERS, seconds };
    return steadyCalls({ url: lab.url, token: tokens[n] }, ERAS[n % 2], workAt, pace);
  });
  const latencies = (await Promise.all(callers)).flat();
  const { now, most } = large.residentMb();
  return {
    'calls/s': Math.round(latencies.length / seconds),
    'p50 ms': round(percentile(latencies, 50)),
    'p99 ms': round(percentile(latencies, 99)),
    'resident MB': now,
    'most MB': most,
    'load average': round(loadavg()[0]),
  };
}
