import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { request } from 'undici';
import { BRING_UP, COUNTERS, headersFor, Lab, type TestBench } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { round } from './calls.ts';
import { percentile } from './load.ts';

const MiB = 2 ** 20;

/** A capture from the board to a download, beside small calls to another device of the same bench. */
export async function artifacts(scratch: Scratch): Promise<void> {
  const lab = await Lab.start(scratch);
  const bench = await lab.addBench('capture', [BRING_UP, COUNTERS]);
  await lab.reserve({ bench: 'capture' });
  for (let warm = 0; warm < 2000; warm++) await smallCall(lab);
  const before = memoryOf(lab, bench);
  const rows: Record<string, object> = {};
  for (const [name, bytes, runs] of [
    ['25 MiB', 25 * MiB, 5],
    ['256 MiB', 256 * MiB, 5],
    ['1 GiB', 1024 * MiB, 1],
  ] as const)
    rows[name] = await captures(lab, bench, bytes, runs, before);
  console.log(
    '\nFrom the call to the end of "artifact download" (median), and the most memory beyond that at rest',
  );
  console.table(rows);
  await readings(lab);
}

async function captures(
  lab: Lab,
  bench: TestBench,
  bytes: number,
  runs: number,
  before: number[],
): Promise<object> {
  let [peak, going, capturing] = [before, true, false];
  const latencies: number[] = [];
  const beside = (async () => {
    for (; going; await sleep(5)) {
      const start = performance.now();
      await smallCall(lab);
      if (capturing) latencies.push(performance.now() - start);
      if (latencies.length % 5 === 0)
        peak = memoryOf(lab, bench).map((now, index) => Math.max(now, peak[index]));
    }
  })();
  const rates = [];
  const file = join(lab.scratch.folder(), 'download');
  for (let run = 0; run < runs; run++) {
    capturing = true;
    const start = performance.now();
    const { result, error } = await lab.call('frontpanel__read_pipe', { address: '0xbf', length: bytes });
    if (error) throw new Error(error.message);
    await lab.cli(['artifact', 'download', result.artifact_id, '--out', file]);
    rates.push(bytes / 1000 / (performance.now() - start));
    capturing = false;
    const { stdout } = await promisify(execFile)('sha256sum', [file]);
    if (!stdout.startsWith(result.sha256)) throw new Error('The download is not the capture');
    rmSync(file);
    await lab.rest(`DELETE /artifacts/${result.artifact_id}`);
  }
  going = false;
  await beside;
  const [gateway, edge, apps] = peak.map((most, index) => Math.round(most - before[index]));
  return {
    'MB/s': Math.round(percentile(rates, 50)),
    'gateway MB': gateway,
    'edge MB': edge,
    'apps MB': apps,
    'small call p50 ms': round(percentile(latencies, 50)),
    'small call p99 ms': round(percentile(latencies, 99)),
  };
}

async function smallCall(lab: Lab): Promise<void> {
  const headers = { ...headersFor(lab.tokens.admin), 'content-type': 'application/json' };
  const { body } = await request(`${lab.url}/api/v1/tools/counters__counter1_read`, {
    method: 'POST',
    headers,
    body: '{}',
  });
  const { error } = (await body.json()) as any;
  if (error) throw new Error(error.message);
}

async function readings(lab: Lab): Promise<void> {
  const rows: Record<string, object> = {};
  for (const samples of [1e4, 1e6, 1e7]) {
    const { artifact_id: id } = (
      await lab.call('frontpanel__read_pipe', { address: '0xbf', length: samples * 4, format: 'u32' })
    ).result;
    await lab.call('read_artifact', { artifact_id: id });
    const timed = async (work: () => Promise<unknown>): Promise<number> => {
      const start = performance.now();
      await work();
      return round(performance.now() - start);
    };
    rows[`${samples} samples`] = {
      'range ms': await timed(() =>
        lab.call('read_artifact', { artifact_id: id, offset: samples / 2, count: 1000 }),
      ),
      'stats and plot ms': await timed(() => lab.call('read_artifact', { artifact_id: id, plot: true })),
      'CSV ms': await timed(async () => (await lab.download(id, 'format=csv')).arrayBuffer()),
    };
  }
  console.log('\nReading an artifact');
  console.table(rows);
}

/** Resident MB of the gateway, the edge, and the edge's apps together. */
function memoryOf(lab: Lab, bench: TestBench): number[] {
  const resident = (pid: unknown) =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024e-6;
  return [
    resident(lab.gateway.child.pid),
    resident(bench.edge.child.pid),
    bench.appPids().reduce((sum, pid) => sum + resident(pid), 0),
  ];
}
