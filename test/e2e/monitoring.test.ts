import { beforeAll, expect, it } from 'vitest';
import { VERSION } from '#contracts/version';
import { fileScratch } from '../support/file-scratch.ts';
import { headersFor, Lab, PROBE, type TestBench } from '../support/lab.ts';

const METRICS_TOKEN = 'metrics-'.repeat(4);
const DEBUG = { BENCHGATE_LOG_LEVEL: 'debug' };

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
let engineer: string;

beforeAll(async () => {
  lab = await Lab.start(scratch, { env: { ...DEBUG, BENCHGATE_METRICS_TOKEN: METRICS_TOKEN } });
  bench = await lab.addBench('lab-1', [PROBE], {}, DEBUG);
  engineer = await lab.service('private-name');
});

const scrape = (token?: string) => fetch(`${lab.url}/metrics`, { headers: token ? headersFor(token) : {} });

async function samples(): Promise<Record<string, number>> {
  const lines = (await (await scrape(METRICS_TOKEN)).text()).matchAll(/^(\w.*) (\S+)$/gm);
  return Object.fromEntries(lines.map(([, name, value]) => [name, Number(value)]));
}

it('needs the metrics token, which opens nothing else, or the admin scope', async () => {
  const tokens = [undefined, `${METRICS_TOKEN}x`, engineer, lab.tokens.admin, METRICS_TOKEN];
  const answers = await Promise.all(tokens.map(scrape));
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 403, 200, 200]);
  expect(answers[4].headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  expect(await lab.codeOf('get_status', {}, METRICS_TOKEN)).toBe('unauthenticated');
});

it('counts calls, benches, holds and refusals, and names nobody', async () => {
  for (const n of [1, 2, 'three']) await lab.call('probe__mark', { n }, engineer);
  await lab.call('invented_tool', {}, engineer);
  const slow = await lab.service('slow', { rate: 1 });
  const codes = await Promise.all(Array.from({ length: 30 }, () => lab.rest('GET /status', undefined, slow)));
  const refused = codes.filter(({ error }) => error).length;
  const found = await samples();
  expect(refused).toBeGreaterThan(0);
  expect(found).toMatchObject({
    'benchgate_calls_total{outcome="ok",risk="write"}': 2,
    'benchgate_calls_total{outcome="invalid_arguments",risk="write"}': 1,
    'benchgate_calls_total{outcome="unknown_tool",risk="unknown"}': 1,
    'benchgate_call_duration_seconds_count{risk="write"}': 3,
    'benchgate_benches{state="online"}': 1,
    'benchgate_benches{state="offline"}': 0,
    benchgate_linked_benches: 1,
    benchgate_holds: 1,
    benchgate_mcp_listeners: 0,
    benchgate_rate_refusals_total: refused,
  });
  expect(found.benchgate_audit_commit_duration_seconds_count).toBeGreaterThan(2);
  expect(found.process_resident_memory_bytes).toBeGreaterThan(1e7);
  expect(Object.keys(found).join()).not.toMatch(/private-name|lab-1|invented_tool/);
});

it("logs one line with the call's id on the gateway, and one on the edge", async () => {
  const { callId } = await lab.call('probe__mark', { n: 4 }, engineer);
  for (const command of [lab.gateway, bench.edge]) {
    const lines = () =>
      command.stderr
        .split('\n')
        .slice(0, -1)
        .filter((line) => line.includes(callId));
    await expect
      .poll(() => lines().map((line) => JSON.parse(line)))
      .toMatchObject([{ level: 20, callId, outcome: 'ok' }]);
  }
});

it("lists each edge's version", async () => {
  expect((await lab.rest('GET /benches')).benches).toMatchObject([{ edgeVersion: VERSION }]);
});

it('answers with the database away, and shows the backlog', async () => {
  await lab.postgres.stop();
  await lab.call('probe__mark', { n: 5 }, engineer);
  await expect.poll(samples).toMatchObject({ benchgate_database_up: 0 });
  expect((await samples()).benchgate_audit_backlog_rows).toBeGreaterThan(0);
});
