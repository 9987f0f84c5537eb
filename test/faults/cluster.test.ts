import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { headersFor, type TestBench } from '../support/lab.ts';
import { until } from '../support/scratch.ts';
import { clientOf, Clients, DEADLINE_MS } from './clients.ts';
import { Dice, FAULTS } from './faults.ts';

const SEED = Number(process.env.FAULT_SEED ?? 1);
const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 1);
const SILENCE_MS = 4000;
const CALM_MS = 2500;
const AT_ONCE = 3;
/** After any other answer, nothing was run. */
const MAY_HAVE_RUN = ['ok', 'outcome_unknown', 'interrupted', 'timeout', 'device_error', 'broken', 'pending'];

const scratch = fileScratch();
const calms: { from: number; until: number }[] = [];
let cluster: Cluster;
let benches: TestBench[];
let clients: Clients;
let ran: Set<number>;
let history: Map<number, any[]>;

const marksOn = (bench: TestBench): number[] => bench.marks().filter((mark) => mark !== SAFE);

/** Neighbours in a board's log that two users wrote, with no safe state between them. */
const clashesOn = (bench: TestBench): number[][] =>
  bench
    .marks()
    .map((mark, index, all) => [all[index - 1] ?? SAFE, mark])
    .filter((pair) => !pair.includes(SAFE) && clientOf(pair[0]) !== clientOf(pair[1]));

async function calm(): Promise<void> {
  await cluster.met();
  const before = benches.map((bench) => marksOn(bench).length);
  await until(
    'every bench to serve',
    () => benches.every((bench, index) => marksOn(bench).length > before[index]),
    60_000,
  );
  const from = performance.now();
  await sleep(CALM_MS);
  calms.push({ from, until: performance.now() });
}

async function recordedMarks(): Promise<Map<number, any[]>> {
  const { url, tokens } = cluster.lab;
  const exported = await fetch(`${url}/api/v1/audit/export?format=jsonl&tool=probe__mark`, {
    headers: headersFor(tokens.admin),
  });
  const entries = (await exported.text())
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return Map.groupBy(entries, (entry) => entry.arguments.n);
}

beforeAll(
  async () => {
    const dice = new Dice(SEED);
    cluster = await Cluster.start(scratch, 3, { BENCHGATE_LINK_SILENCE_MS: String(SILENCE_MS) });
    benches = [];
    while (benches.length < 10)
      benches.push(
        ...(await Promise.all(
          [0, 1].map((next) => cluster.addBench(`bench-${benches.length + next}`, [SAFE_PROBE])),
        )),
      );
    clients = new Clients(cluster, new Dice(SEED + 1));
    scratch.defer(() => clients.stop());
    for (let added = 0; added < 50; added++) await clients.add(benches[added % benches.length].name);

    await calm();
    for (let round = 0; round < ROUNDS; round++) {
      const faults = dice.shuffled(Object.values(FAULTS));
      while (faults.length > 0) {
        const [replicas, struck] = [dice.shuffled(cluster.replicas), dice.shuffled(benches)];
        await Promise.all(
          faults.splice(0, faults.length > AT_ONCE + 1 ? AT_ONCE : 2).map(async (fault, index) => {
            const victims = {
              cluster,
              replica: replicas[index],
              benches: struck.splice(0, 3),
              ms: dice.between(3000, SILENCE_MS + 1500),
            };
            await sleep(dice.between(0, 1000));
            await fault(victims);
          }),
        );
        await calm();
      }
    }
    await clients.stop();
    ran = new Set(benches.flatMap(marksOn));
    history = await recordedMarks();
    const outcomes = Object.entries(Object.groupBy(clients.calls, ({ outcome }) => outcome));
    console.log(
      `Seed ${SEED}: ${outcomes.map(([outcome, calls]) => `${calls.length} ${outcome}`).join(', ')}`,
    );
  },
  180_000 + ROUNDS * 120_000,
);

it('runs nothing twice', () => {
  expect(ran.size).toBeGreaterThan(200);
  expect(benches.flatMap(marksOn)).toHaveLength(ran.size);
});

it('runs nothing without a record that names its user', () => {
  const unrecorded = [...ran].filter((mark) => {
    const entries = history.get(mark) ?? [];
    return (
      entries.length !== 1 ||
      entries[0].user !== `client-${clientOf(mark)}` ||
      !MAY_HAVE_RUN.includes(entries[0].outcome)
    );
  });
  expect(unrecorded.map((mark) => [mark, history.get(mark)])).toEqual([]);
});

it('tells no caller that a call ran when it did not, or the reverse', () => {
  expect(
    clients.calls.filter(({ mark, outcome }) =>
      ran.has(mark) ? !MAY_HAVE_RUN.includes(outcome) : outcome === 'ok',
    ),
  ).toEqual([]);
});

it('gives no bench two holders', () => {
  expect(benches.flatMap(clashesOn)).toEqual([]);
});

it('ends every call by its deadline', () => {
  expect(clients.calls.filter(({ madeAt, endedAt }) => endedAt - madeAt >= DEADLINE_MS - 100)).toEqual([]);
});

it('serves 95% of the calls outside the faults', () => {
  const outside = clients.calls.filter(({ turnBeganAt, endedAt }) =>
    calms.some(({ from, until }) => from <= turnBeganAt && endedAt <= until),
  );
  const failed = outside.filter(({ outcome }) => outcome !== 'ok');
  console.log(
    `Outside the faults, ${failed.length} of ${outside.length} calls failed`,
    failed.map(({ outcome }) => outcome).join(' '),
  );
  expect(outside.length).toBeGreaterThan(20);
  expect(failed.length / outside.length, JSON.stringify(failed)).toBeLessThanOrEqual(0.05);
});

it('leaves a history that verifies', async () => {
  expect(await cluster.lab.rest('GET /audit/verify')).toMatchObject({ ok: true, problems: [] });
});

it('finds two holders once fencing is taken out', async () => {
  const [bench] = benches;
  const { lab } = cluster;
  const [first, second] = [await lab.service('first'), await lab.service('second')];
  const write = (n: number, token: string) => lab.call('probe__mark', { bench: bench.name, n }, token);
  await bench.edge.stop();
  bench.env = { NODE_OPTIONS: `--import ${new URL('without-fencing.mjs', import.meta.url).href}` };
  cluster.relaunch(bench);
  await until('the edge', () => bench.edge.stderr.includes('Linked'));

  // A link stalls across the end of a hold, as it does above by chance.
  for (let tries = 0; tries < 5 && clashesOn(bench).length === 0; tries++) {
    const { endsAt } = await lab.reserve({ bench: bench.name, minutes: 0.05, wait_seconds: 30 }, first);
    await write(60_000_000, first);
    await sleep(Date.parse(endsAt) - 800 - Date.now());
    const resume = cluster.lines.get(bench)?.stall();
    const late = write(60_000_001, first);
    await until('the safe state', () => bench.marks().at(-1) === SAFE);
    resume?.();
    await late;
    await lab.reserve({ bench: bench.name, wait_seconds: 30 }, second);
    await write(70_000_000, second);
    await lab.release({}, second);
  }
  expect(clashesOn(bench)).toEqual([[60_000_001, 70_000_000]]);
}, 120_000);
