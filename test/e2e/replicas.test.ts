import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { Balancer } from '../support/balancer.ts';
import { Cluster, type Replica } from '../support/cluster.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { headersFor, TestBench } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
let cluster: Cluster;
let owner: Replica, other: Replica, third: Replica;
let bench: TestBench;

beforeAll(async () => {
  cluster = await Cluster.start(scratch, 3);
  [owner, other, third] = cluster.replicas;
  bench = await cluster.addBench('far', [SAFE_PROBE], {}, owner);
  for (const replica of cluster.replicas)
    await until('the bench', async () => (await replica.rest('GET /status?bench=far')).state === 'online');
});

const release = (token?: string) => third.rest('POST /reservations/release', {}, token);
const marked = (n: number) => until(`mark ${n}`, () => bench.marks().includes(n));

it('runs a call once through any replica, under one id in the history', async () => {
  const results = [];
  for (const [n, replica] of cluster.replicas.entries())
    results.push(await replica.call('probe__mark', { n }));
  expect(results.map(({ result }) => result)).toEqual([0, 1, 2]);
  expect(bench.marks()).toEqual([0, 1, 2]);
  const marks = await until('the outcomes', async () => {
    const entries = (await other.rest('GET /audit')).entries.filter(({ tool }) => tool === 'probe__mark');
    return entries.every(({ outcome }) => outcome === 'ok') && entries;
  });
  expect(marks.map(({ id, user }) => [id, user]).sort()).toEqual(
    results.map(({ callId }) => [callId, 'admin']).sort(),
  );
  expect((await other.call('probe__mark', { n: 'x' })).error.code).toBe('invalid_arguments');
  await release();
  await cluster.linkedTo(owner);
});

it('keeps a JWT as narrow on the replica that runs the call', async () => {
  const { token } = await third.rest('POST /tokens/exchange', { tools: ['probe__echo'] });
  const call = async (name: string) => {
    const response = await fetch(`${other.url}/mcp`, {
      method: 'POST',
      headers: {
        ...headersFor(token),
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: { n: 7 } },
      }),
    });
    return (await response.json()).result;
  };
  expect((await call('probe__echo')).structuredContent).toEqual({ n: 7 });
  expect((await call('probe__mark')).isError).toBe(true);
  expect(bench.marks()).not.toContain(7);
});

it('shows one hold to all, and a revocation at once', async () => {
  const token = await cluster.lab.service('rig');
  expect((await other.rest('POST /reservations', { benches: ['far'] }, token)).state).toBe('active');
  for (const replica of cluster.replicas)
    expect((await replica.call('probe__mark', { n: 10 })).error.code).toBe('bench_reserved');
  expect((await third.call('probe__mark', { n: 11 }, token)).result).toBe(11);
  await release(token);
  const {
    token: { id },
  } = await owner.rest('GET /status', undefined, token);
  await other.rest(`DELETE /tokens/${id}`);
  for (const replica of cluster.replicas)
    expect((await replica.call('probe__echo', {}, token)).error.code).toBe('unauthenticated');
});

it('follows and cancels a job from other replicas', async () => {
  const { jobId } = await other.rest('POST /tools/probe__count', { to: 600 }, undefined, {
    prefer: 'respond-async',
  });
  expect((await third.rest(`GET /jobs/${jobId}?wait_seconds=0`)).progress.total).toBe(600);
  expect((await third.call('cancel_job', { job_id: jobId })).result.state).toBe('cancelled');
});

it('refuses a request that another replica has had', async () => {
  const send = (replica: Replica) =>
    replica.rest('POST /tools/probe__mark', { n: 20 }, undefined, { 'idempotency-key': 'once' });
  expect((await send(other)).result).toBe(20);
  expect((await send(third)).error.code).toBe('outcome_unknown');
  expect(bench.marks().filter((n) => n === 20)).toHaveLength(1);
  await release();
});

it('shows a call to those who watch on another replica', async () => {
  const stopping = new AbortController();
  const events = await fetch(`${third.url}/api/v1/events?calls=true`, {
    headers: headersFor(cluster.lab.tokens.admin),
    signal: stopping.signal,
  });
  let text = '';
  void events.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (part) => void (text += part) }))
    .catch(() => undefined);
  await until('the stream', () => text);
  const { callId } = await other.call('probe__echo');
  await until('the call', () => text.includes(callId));
  stopping.abort();
  expect(text).toContain('probe__echo');
});

it('stops a bench through another replica while Postgres is away, and runs nothing else', async () => {
  await other.call('probe__mark', { n: 30 });
  await cluster.lab.postgres.stop();
  await sleep(1000);
  expect((await other.call('probe__mark', { n: 31 })).error.code).toBe('unavailable');
  expect(JSON.stringify(await third.call('stop_bench', { bench: 'far' }))).toContain('is in its safe state');
  expect(bench.marks().slice(-2)).toEqual([30, SAFE]);
  await cluster.lab.postgres.resume();
  for (const replica of cluster.replicas)
    await until('Postgres', async () => (await fetch(`${replica.url}/readyz`)).ok);
  await release();
});

it('delivers a Stop that a replica which cannot reach the link has stored', async () => {
  await until('a write', async () => (await other.call('probe__mark', { n: 35 })).result);
  const stop = { id: 'stored', by: 'admin', reason: '', untilResumed: false, at: Date.now() };
  await cluster.lab.postgres.query('UPDATE benches SET pending_stop = $1', [JSON.stringify(stop)]);
  await expect.poll(() => bench.marks().slice(-2)).toEqual([35, SAFE]);
  await expect
    .poll(() => cluster.lab.postgres.query('SELECT pending_stop FROM benches'))
    .toEqual([{ pending_stop: null }]);
});

it('answers a forwarded call that outlasts the drain with outcome_unknown and its id', async () => {
  const slow = third.call('probe__mark', { n: 38, ms: 12_000 });
  await marked(38);
  await third.stop('SIGTERM');
  expect((await slow).error).toMatchObject({ code: 'outcome_unknown', callId: expect.any(String) });
  await third.start();
});

it('fails no call in a rolling restart', async () => {
  await until('a first write', async () => (await other.call('probe__mark', { n: 40 })).result);
  const failures = [];
  let next = 1000;
  let isRolling = true;
  const client = async (): Promise<void> => {
    while (isRolling) {
      const n = next++;
      const { error } = await cluster.ready[n % cluster.ready.length]
        .call('probe__mark', { n, ms: 10 })
        .catch((thrown) => ({ error: thrown }));
      if (error) failures.push(error);
    }
  };
  const clients = Array.from({ length: 4 }, client);
  for (const replica of [other, owner, third]) {
    // As a load balancer does once /readyz fails.
    replica.isReady = false;
    await sleep(100);
    expect(await replica.stop('SIGTERM')).toBe(0);
    await replica.start();
  }
  isRolling = false;
  await Promise.all(clients);
  expect(failures).toEqual([]);
  expect(
    bench
      .marks()
      .filter((n) => n >= 1000)
      .sort((a, b) => a - b),
  ).toEqual(Array.from({ length: next - 1000 }, (_, index) => 1000 + index));
}, 120_000);

it('serves a bench again when its replica is killed, and repeats nothing', async () => {
  cluster.lines.get(bench)?.cut();
  await cluster.linkedTo(owner);
  const cutOff = other.call('probe__mark', { n: 50, ms: 500 });
  await marked(50);
  await owner.stop('SIGKILL');
  const { error } = await cutOff;
  expect(error.code).toBe('outcome_unknown');
  // A call waits for the bench's new link, for 5 s at most.
  expect((await other.call('probe__mark', { n: 51 })).result).toBe(51);
  await until('the outcome', async () =>
    (await third.rest(`GET /audit`)).entries.some(
      ({ id, outcome }) => id === error.callId && outcome === 'ok',
    ),
  );
  expect(bench.marks().slice(-2)).toEqual([50, 51]);
  await owner.start();
});

it('tells a token that its hold was ended, though another replica had the link then', async () => {
  const [{ id }] = (await owner.rest('GET /reservations')).reservations;
  const { token } = await owner.rest('POST /tokens', { name: 'second' });
  await owner.rest('POST /reservations/release', { id }, token);
  cluster.lines.get(bench)?.cut();
  await cluster.linkedTo(owner);
  expect((await other.call('probe__mark', { n: 55 })).error.code).toBe('device_reset');
  expect((await other.call('probe__mark', { n: 56 })).result).toBe(56);
});

it('quarantines a bench whose key two edges use on two replicas', async () => {
  const copy = new TestBench(cluster.lab, 'far');
  cpSync(bench.folder, copy.folder, { recursive: true, filter: (path) => !/\.(sock|lock)$/.test(path) });
  const line = await Balancer.start(scratch);
  line.backends = () => [other.grpcPort];
  copy.launch(['--gateway', `127.0.0.1:${line.port}`]);
  await until('the copy', () => copy.edge.stderr.includes('Linked'));
  await sleep(200);
  expect((await owner.call('stop_bench', { bench: 'far' })).result.safe).toBe(false);
  await expect.poll(() => bench.marks().at(-1)).toBe(SAFE);
  await bench.reaches('quarantined');
  expect((await third.call('probe__mark', { n: 60 })).error.code).toBe('bench_quarantined');
});
