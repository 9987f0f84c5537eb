import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { Command } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { headersFor, Lab, PROBE, type TestBench } from '../support/lab.ts';
import { openSession, postMcp } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
let otherReplica: string;
let lastMark = 0;

beforeAll(async () => {
  lab = await Lab.start(scratch, { env: { BENCHGATE_JOB_AFTER_MS: '1000' } });
  bench = await lab.addBench('lab-1', [PROBE]);
  const env = {
    DATABASE_URL: lab.postgres.url,
    BENCHGATE_SECRET: readFileSync(`${lab.dataDir}/secret`, 'utf8'),
  };
  const replica = new Command(['gateway', '--json', '--port', '0', '--data-dir', scratch.folder()], env);
  scratch.defer(() => replica.stop('SIGKILL'));
  otherReplica = (await replica.ready()).url;
});

/** Makes the change on another gateway, so that this one has only the database to learn it from. */
async function changeElsewhere(route: string, body?: object): Promise<void> {
  const [method, path] = route.split(' ');
  const headers = { ...headersFor(lab.tokens.admin), 'content-type': 'application/json' };
  expect(
    (await fetch(`${otherReplica}/api/v1${path}`, { method, headers, body: JSON.stringify(body) })).status,
  ).toBe(200);
}

const WAYS = [
  {
    name: 'revoked',
    endsStreams: true,
    apply: (_: string, id: string) => changeElsewhere(`DELETE /tokens/${id}`),
  },
  {
    name: 'disabled',
    endsStreams: true,
    apply: (user: string) => changeElsewhere(`PATCH /users/${user}`, { disabled: true }),
  },
  {
    name: 'denied',
    endsStreams: false,
    apply: (user: string) => changeElsewhere('POST /policies', { effect: 'deny', user }),
  },
];

async function openStreams(token: string): Promise<Response[]> {
  const version = '2026-07-28';
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const listen = {
    jsonrpc: '2.0',
    id: 1,
    method: 'subscriptions/listen',
    params: { _meta, notifications: { toolsListChanged: true } },
  };
  return Promise.all([
    fetch(lab.mcpUrl, { headers: await openSession(lab, token) }),
    postMcp(lab, listen, {
      ...headersFor(token),
      'mcp-protocol-version': version,
      'mcp-method': listen.method,
    }),
    fetch(`${lab.url}/api/v1/audit/tail`, { headers: headersFor(token) }),
  ]);
}

describe.each(WAYS)('P6: access that is $name on another replica', ({ name, endsStreams, apply }) => {
  it('bites within a second, and ends its streams, jobs and queued calls', async () => {
    const token = await lab.service(name);
    const { id } = (await lab.rest('GET /status', undefined, token)).token;
    const streams = await openStreams(token);
    expect(streams.map(({ status }) => status)).toEqual([200, 200, 200]);
    let ended = 0;
    for (const stream of streams)
      void stream
        .text()
        .catch(() => undefined)
        .then(() => ended++);

    const { jobId } = await lab.call('probe__count', { to: 900 }, token);
    const n = ++lastMark;
    const queued = lab.call('probe__mark', { n }, token);
    await until('the queued call', async () =>
      (await lab.history()).some((entry) => entry.arguments.n === n),
    );
    expect(ended).toBe(0);

    await apply(name, id);
    await sleep(1000);
    // Not a matter of speed: after a second the gateway either knows, or asks Postgres before it answers.
    expect((await lab.call('probe__echo', {}, token)).error.code).toMatch(/unauthenticated|forbidden/);
    await expect.poll(() => ended).toBe(endsStreams ? 3 : 0);
    await expect.poll(() => lab.outcomeOf(jobId)).toBe('interrupted');
    const answer = await queued;
    await expect.poll(() => lab.outcomeOf(answer.callId ?? answer.error.callId)).toBe('cancelled');
    expect(bench.marks()).toEqual([]);
    await lab.rest('POST /reservations/force-release', { bench: 'lab-1', reason: 'done' });
  });
});

it('P6: revocation reaches a job that has outlived its gateway', async () => {
  const token = await lab.service('outliver');
  const { id } = (await lab.rest('GET /status', undefined, token)).token;
  const { jobId } = await lab.call('probe__count', { to: 900 }, token);
  await lab.gateway.stop('SIGKILL');
  await lab.startGateway();
  await bench.reaches('online');
  expect((await lab.call('get_job', { job_id: jobId }, token)).result.state).toBe('running');
  await lab.rest(`DELETE /tokens/${id}`);
  await expect.poll(() => lab.outcomeOf(jobId)).toBe('interrupted');
});

it('P6: a gateway that has not heard from Postgres for a second trusts nothing in its memory', async () => {
  const blocker = await lab.postgres.connect();
  await blocker.query('BEGIN; LOCK revisions');
  await sleep(1000);
  const answers = await Promise.all([
    lab.call('probe__echo'),
    lab.rest('GET /tools'),
    lab.rest('GET /status'),
  ]);
  await blocker.end();
  expect(answers.map(({ error }) => error?.code)).toEqual(['unavailable', 'unavailable', 'unavailable']);
});
