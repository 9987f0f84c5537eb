import { readFileSync } from 'node:fs';
import { headersFor, Lab } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { round } from './calls.ts';
import { CODES, seededPicker, tokenOf, writeHistory, YEAR_MS } from './history-rows.ts';
import { percentile } from './load.ts';

const ROWS = 5_000_000;

/** Filtered pages, export and verify, on a large history. */
export async function history(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  await writeHistory(lab, ROWS);
  await pages(lab);
  await wholeHistory(lab);
}

async function pages(lab: Lab): Promise<void> {
  const pick = seededPicker(2);
  const filters = {
    user: () => `user=user-${pick(200)}`,
    bench: () => `bench=bench-${pick(100)}`,
    tool: () => `tool=kind__tool_${pick(300)}`,
    token: () => `token=${tokenOf(pick(200))}`,
    outcome: () => `outcome=${['ok', 'failed', 'forbidden', ...CODES][pick(7)]}`,
    risk: () => 'risk=dangerous',
    via: () => `via=${['mcp', 'cli', 'rest'][pick(3)]}`,
    until: () => `until=${new Date(Date.now() - pick(YEAR_MS)).toISOString()}`,
  };
  const mixes = [
    ...Object.keys(filters),
    'user bench',
    'user tool',
    'bench outcome',
    'user outcome until',
    'user bench tool',
    'user risk',
  ];
  const rows: Record<string, object> = {};
  const all: number[] = [];
  for (const mix of mixes) {
    const times = [];
    for (let query = 0; query < 40; query++) {
      const path = `/audit?limit=50&${mix
        .split(' ')
        .map((name) => filters[name]())
        .join('&')}`;
      const start = performance.now();
      const { error } = await lab.rest(`GET ${path}`);
      if (error) throw new Error(error.message);
      times.push(performance.now() - start);
    }
    all.push(...times);
    rows[mix] = { 'p50 ms': round(percentile(times, 50)), 'p95 ms': round(percentile(times, 95)) };
  }
  console.log(`\nA page of 50 from ${ROWS} rows, by filter`);
  console.table({
    ...rows,
    all: { 'p50 ms': round(percentile(all, 50)), 'p95 ms': round(percentile(all, 95)) },
  });
}

async function wholeHistory(lab: Lab): Promise<void> {
  const megabytes = () =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${lab.gateway.child.pid}/status`, 'utf8'))[1]) >> 10;
  const works = {
    async export() {
      let lines = 0;
      const { body } = await fetch(`${lab.url}/api/v1/audit/export`, {
        headers: headersFor(lab.tokens.admin),
      });
      for await (const chunk of body)
        for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
      if (lines < ROWS / 2) throw new Error(`Only ${lines} entries were exported`);
    },
    async verify() {
      const result = await lab.rest('GET /audit/verify');
      if (!result.ok || result.rows < ROWS) throw new Error(JSON.stringify(result));
    },
  };
  const rows: Record<string, object> = {};
  for (const [name, work] of Object.entries(works)) {
    const samples = [megabytes()];
    const sampler = setInterval(() => samples.push(megabytes()), 100);
    const start = performance.now();
    await work();
    clearInterval(sampler);
    const peakOf = (share: number) => Math.max(...samples.slice(0, Math.ceil(samples.length * share)));
    const seconds = round((performance.now() - start) / 1000);
    rows[name] = {
      seconds,
      'MB before': samples[0],
      'peak MB, first tenth': peakOf(0.1),
      'peak MB, half': peakOf(0.5),
      'peak MB, all': peakOf(1),
    };
  }
  console.log("\nThe whole history, and the gateway's resident memory");
  console.table(rows);
}
