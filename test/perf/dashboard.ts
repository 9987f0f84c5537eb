import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser, visit } from '../support/browser.ts';
import { Lab } from '../support/lab.ts';
import { until, type Scratch } from '../support/scratch.ts';
import { WRITE } from './calls.ts';
import { LoadClient, percentile } from './load.ts';

const BENCHES = 500;
const CALLS_PER_SECOND = 1000;
const CLIENTS = 20;
const BOOKINGS_PER_SECOND = 5;
const SECONDS = 20;
const REPORT_HEAP = `process.on('SIGUSR2', () => (gc(), console.error('heap', process.memoryUsage().heapUsed)))`;

/** The pages in Chromium, while calls and bookings pour in. Two of the benches are linked, and the rest are copies. */
export async function dashboard(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch, {
    command: 'demo',
    env: { NODE_OPTIONS: `--expose-gc --import=data:text/javascript,${encodeURIComponent(REPORT_HEAP)}` },
  });
  await lab.postgres.query(
    `INSERT INTO benches (id, name, join_hash, join_expires_at, public_key, catalog)
     SELECT gen_random_uuid(), 'copy-' || n, n, now(), public_key, catalog FROM benches, generate_series(3, ${BENCHES}) n WHERE name = 'fpga-1'`,
  );
  const { page } = await visit(await launchBrowser(scratch), lab, '/', await lab.adminSession());
  const devTools = await page.context().newCDPSession(page);
  const load = startLoad(lab);
  const heapMb = async (): Promise<number> => {
    await devTools.send('HeapProfiler.collectGarbage');
    return Math.round((await devTools.send('Runtime.getHeapUsage')).usedSize / 1e5) / 10;
  };
  const gatewayMb = async (): Promise<number> => {
    lab.gateway.stderr = '';
    lab.gateway.child.kill('SIGUSR2');
    return Math.round(
      Number(await until('the heap', () => /heap (\d+)\n/.exec(lab.gateway.stderr)?.[1])) / 1e6,
    );
  };

  const rows = {};
  for (const [path, seconds] of [
    ['/activity', SECONDS],
    ['/benches/fpga-1', SECONDS],
    ['/', SECONDS],
    ['/reservations', SECONDS],
    ['/activity?user=engineer1', 6 * SECONDS],
  ] as const) {
    await page.goto(path);
    await sleep(3000);
    const before = {
      heap: await heapMb(),
      gateway: await gatewayMb(),
      calls: load.calls,
      at: performance.now(),
    };
    const { ages, gaps } = await page.evaluate(observe, seconds);
    rows[`${path}, ${seconds} s`] = {
      'calls/s': Math.round((1000 * (load.calls - before.calls)) / (performance.now() - before.at)),
      'call to frame, p50/p99 ms': ages.length > 0 ? `${percentile(ages, 50)} / ${percentile(ages, 99)}` : '',
      'frame gap, p99/most ms': `${percentile(gaps, 99)} / ${percentile(gaps, 100)}`,
      'page heap MB': `${before.heap} to ${await heapMb()}`,
      'gateway heap MB': `${before.gateway} to ${await gatewayMb()}`,
    };
  }
  await load.stop();
  console.table(rows);
}

/** In the page: how old each call is when the frame after its row is drawn, and the time between frames. */
async function observe(seconds: number): Promise<{ ages: number[]; gaps: number[] }> {
  const [ages, gaps]: number[][] = [[], []];
  const idsShown = () =>
    [...document.querySelectorAll<HTMLElement>('[data-call]')].map(({ dataset }) => dataset.call);
  let shown = new Set(idsShown());
  for (let last = Date.now(), end = last + 1000 * seconds; last < end;) {
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    const [now, ids] = [Date.now(), idsShown()];
    // An id starts with the time at which its call reached the gateway.
    for (const id of ids) if (!shown.has(id)) ages.push(now - parseInt(id.replace('-', '').slice(0, 12), 16));
    shown = new Set(ids);
    gaps.push(now - last);
    last = now;
  }
  return { ages, gaps };
}

function startLoad(lab: Lab): { calls: number; stop(): Promise<unknown> } {
  let isOn = true;
  const load = { calls: 0, stop: () => ((isOn = false), Promise.all(loops)) };
  const paced = async (perSecond: number, act: (turn: number) => Promise<unknown>) => {
    for (let turn = 0, start = performance.now(); isOn; turn++) {
      await act(turn);
      await sleep(Math.max(1, start + (1000 * turn) / perSecond - performance.now()));
    }
  };
  const loops = Array.from({ length: CLIENTS }, async () => {
    const client = new LoadClient({ url: lab.url, token: lab.tokens.engineer1 }, '2025-11-25');
    await client.open(WRITE);
    await paced(CALLS_PER_SECOND / CLIENTS, () => client.call(WRITE).then(() => load.calls++));
    await client.close();
  });
  const book = (turn: number) =>
    lab.reserve(
      {
        bench: `copy-${3 + (turn % 400)}`,
        start: new Date(Date.now() + (1 + turn / 400) * 3_600_000),
        minutes: 30,
      },
      lab.tokens[turn % 2 ? 'engineer2' : 'admin'],
    );
  loops.push(paced(BOOKINGS_PER_SECOND, book));
  return load;
}
