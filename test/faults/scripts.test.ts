import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { holdingLab, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { PROBE } from '../support/lab.ts';
import { until } from '../support/scratch.ts';

const context = holdingLab({}, { one: [[SAFE_PROBE]], other: [[PROBE]] });
const { user, watch } = context;
const script = (code: string, token: string, more = {}) =>
  context.lab.script(code, { bench: 'one', ...more }, token);
const sandboxPids = () =>
  context.benches.one
    .appPids()
    .filter((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('sandbox'));

/** It goes on through every error that it can catch. */
const LOOP = `for (let n = ${SAFE + 1}; ; n++) {
  await mcp.tools.mark({ n }).catch(() => undefined);
  mcp.record({ n });
  mcp.progress(n);
  await mcp.sleep(20);
}`;

async function startLoop(token: string): Promise<{ jobId: string; marks: () => number[] }> {
  const marks = watch('one');
  const { jobId } = await script(LOOP, token, { background: true, timeout_ms: 120_000 });
  await until('the loop', () => marks().length >= 3);
  return { jobId, marks };
}

async function killGateway(meanwhile?: () => Promise<unknown>): Promise<void> {
  await context.lab.gateway.stop('SIGKILL');
  await meanwhile?.();
  await context.lab.startGateway();
  for (const bench of Object.values(context.benches)) await bench.reaches('online');
}

/** Each write that the board saw has its row, in its user's name, and no row claims one that it did not. */
async function expectRecorded(jobId: string, name: string, marks: number[]): Promise<void> {
  const entries = await until("the journal's backlog", async () => {
    const all = (await context.lab.rest(`GET /audit?parent=${jobId}&user=${name}&limit=10000`)).entries;
    return all.length >= marks.length - 1 && all.every(({ outcome }) => outcome !== 'pending') && all;
  });
  const numbers = (...outcomes: string[]) =>
    entries.filter(({ outcome }) => outcomes.includes(outcome)).map((entry) => entry.arguments.n);
  const written = marks.filter((n) => n !== SAFE);
  expect(numbers('ok', 'outcome_unknown')).toEqual(expect.arrayContaining(written));
  expect(written).toEqual(expect.arrayContaining(numbers('ok')));
  expect(new Set(entries.map((entry) => entry.arguments.n)).size).toBe(entries.length);
}

describe('P7: a hostile script', () => {
  // Those that the time limit must not be the one to end get a long one.
  it.each([
    ['an endless loop', 'console.log("in"); for (;;);', 500, /^timeout: .*500 ms.*Logs:\nin/s],
    ['an endless chain of promises', 'for (;;) await 0;', 500, /^timeout/],
    ['an endless sleep', 'await mcp.sleep(1e9)', 500, /^timeout/],
    ['a pattern that backtracks', '/(a+)+$/.test("a".repeat(99) + "b")', 500, /^timeout/],
    ['a value that never ends', 'return { toJSON() { for (;;); } }', 500, /^timeout/],
    ['an endless await', 'await new Promise(() => {})', 20_000, /^script_error: .*nothing can ever settle/],
    [
      'a memory bomb',
      'for (const all = []; ; ) all.push(new Array(1e5).fill(0.5))',
      20_000,
      /^limit_exceeded: .*memory/,
    ],
    ['a huge array fill', 'new Array(2e8).fill(1)', 20_000, /^limit_exceeded: .*memory/],
    [
      'a huge buffer',
      'new Uint8Array(2e9).fill(1)',
      20_000,
      /^script_error: At line 1: RangeError: .*allocation failed/,
    ],
    [
      'deep recursion',
      'const f = () => 1 + f();\nf()',
      20_000,
      /^script_error: At line 1: RangeError: Maximum call stack/,
    ],
    ['a huge result', 'return "x".repeat(5e7)', 20_000, /^script_error: .*larger than 8388608/],
    ['a circular result', 'const a = {}; a.a = a; return a', 20_000, /^script_error: .*circular/],
    [
      'a deep result',
      'let a = []; for (let n = 0; n < 999; n++) a = [a]; return a',
      20_000,
      /^script_error: .*nests deeper/,
    ],
    [
      'prototype tampering',
      'Object.prototype.then = () => {}',
      20_000,
      /^script_error: At line 1: TypeError/,
    ],
    [
      'a reach for process',
      'mcp.tools.echo.constructor("return process")().exit()',
      20_000,
      /^script_error: .*process is not defined/,
    ],
    ['a flood of calls', 'for (;;) mcp.tools.echo({ ms: 50 })', 20_000, /^limit_exceeded: .*at once/],
  ])('ends in a clear error and harms nobody: %s', async (_, code, timeout_ms, expected) => {
    const { token } = await user();
    const beside = script('await mcp.sleep(100); return mcp.tools.mark({ n: 1 })', token, { bench: 'other' });
    const { error } = await script(code, token, { timeout_ms });
    expect(`${error.code}: ${error.message}`).toMatch(expected);
    expect((await context.lab.rest(`GET /audit?id=${error.callId}`)).entries[0].durationMs).toBeLessThan(
      timeout_ms + 1000,
    );
    expect((await beside).result).toBe(1);
    expect((await context.lab.call('probe__mark', { n: 2, bench: 'one' }, token)).result).toBe(2);
    expect((await script('return 3', token)).result).toBe(3);
  });

  it('is one of at most four, each in a process with an empty environment', async () => {
    const { token } = await user();
    const start = () => script('mcp.progress(1); await mcp.sleep(2e4)', token, { background: true });
    const jobs = await Promise.all([start(), start(), start(), start()]);
    await until('four sandboxes', () => sandboxPids().length === 4);
    expect(sandboxPids().map((pid) => readFileSync(`/proc/${pid}/environ`, 'utf8'))).toEqual([
      '',
      '',
      '',
      '',
    ]);
    const response = await fetch(`${context.lab.url}/api/v1/tools/run_javascript`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: '{"code":""}',
    });
    expect([response.status, (await response.json()).error.code]).toEqual([409, 'limit_exceeded']);
    for (const { jobId } of jobs)
      await until(
        'it to run',
        async () => (await context.lab.rest(`GET /jobs/${jobId}`, undefined, token)).progress,
      );
    for (const pid of sandboxPids()) process.kill(Number(pid), 'SIGKILL');
    expect((await context.lab.jobEnd(jobs[0].jobId, token)).error.message).toMatch(/process failed.*SIGKILL/);
  });
});

it.each([
  ['P6: revoking the token', ({ id }) => context.lab.rest(`DELETE /tokens/${id}`), /access ended/],
  [
    'P6: a narrowed policy',
    ({ name }) => context.lab.rest('POST /policies', { effect: 'deny', user: name, tools: ['mark'] }),
    /access ended/,
  ],
  [
    'P6: an override',
    () => context.lab.rest('POST /overrides/one/probe', { deny: ['script'] }),
    /access ended/,
  ],
  ['P5: ending the reservation', ({ token }) => context.lab.release({}, token), /hold on the bench ended/],
  ['P9: Stop', () => context.lab.call('stop_bench', { bench: 'one' }), /bench was stopped/],
])('%s stops a running script', async (_, act, reason) => {
  const owner = await user();
  const made = await context.lab.rest('POST /tokens', { name: 'script' }, owner.token);
  const { jobId, marks } = await startLoop(made.token);
  await act({ ...owner, id: made.id });
  const job = await context.lab.jobEnd(jobId, owner.token);
  expect(job).toMatchObject({
    state: 'cancelled',
    error: { code: 'interrupted', message: expect.stringMatching(reason) },
  });
  expect(marks().slice(0, -1)).not.toContain(SAFE);
  await expectRecorded(jobId, owner.name, marks());
  await context.lab.rest('DELETE /overrides/one/probe');
});

it('is refused rather than cut off by the end of its reservation', async () => {
  const { token } = await user();
  await context.lab.reserve({ bench: 'one', minutes: 0.4 }, token);
  expect((await script('', token)).error.code).toBe('hold_too_short');
  expect((await script('return 1', token, { timeout_ms: 1000 })).result).toBe(1);
});

it('ends when its device loses its state, and the holder hears of that once', async () => {
  const { token } = await user();
  const marks = watch('one');
  const { jobId } = await script(
    'await mcp.tools.mark({ n: 1 }); mcp.progress(1); await mcp.sleep(2e4)',
    token,
    { background: true },
  );
  await until(
    'the sleep',
    async () => (await context.lab.rest(`GET /jobs/${jobId}`, undefined, token)).progress,
  );
  const [app] = context.benches.one.appPids().filter((pid) => !sandboxPids().includes(pid));
  process.kill(Number(app), 'SIGKILL');
  expect((await context.lab.jobEnd(jobId, token)).error.message).toMatch(/probe lost its state/);
  await until('the app', async () => (await context.benches.one.status()).devices[0].state === 'ready');
  const again = () => script('await mcp.tools.mark({ n: 2 }).catch(() => mcp.tools.mark({ n: 3 }))', token);
  expect([(await again()).error?.code, (await again()).error?.code, marks()]).toEqual([
    'device_reset',
    undefined,
    [1, 2],
  ]);
});

it("P2, P3: a run, its steps and its whole result survive the gateway's death", async () => {
  const [{ name, token }, marks] = [await user(), watch('one')];
  const code =
    'for (let n = 1; n <= 100; n++) { await mcp.tools.mark({ n }); await mcp.sleep(20) } console.log("end"); return "x".repeat(5000)';
  const { jobId } = await script(code, token, { background: true });
  await until('the start', () => marks().length > 3);
  await killGateway();
  expect(await context.lab.jobEnd(jobId, token)).toMatchObject({
    state: 'done',
    result: 'x'.repeat(5000),
    logs: 'end',
  });
  expect(marks()).toHaveLength(100);
  await expectRecorded(jobId, name, marks());
});

it('P6: a gateway that did not start a script still shows its progress, and stops it', async () => {
  const { name, token } = await user();
  const { jobId, marks } = await startLoop(token);
  await killGateway();
  await until(
    'progress',
    async () => (await context.lab.rest(`GET /jobs/${jobId}`, undefined, token)).progress,
  );
  await context.lab.rest('POST /policies', { effect: 'deny', user: name, tools: ['mark'] });
  expect((await context.lab.jobEnd(jobId, token)).state).toBe('cancelled');
  await expectRecorded(jobId, name, marks());
});

it('a cancel reaches a bench that was away, for a run whose gateway died at once, and its hold shrinks', async () => {
  const { lab, benches } = context;
  const [{ token }, marks] = [await user(), watch('one')];
  script(LOOP, token, { timeout_ms: 8 * 3_600_000 }).catch(() => undefined);
  await until('the start', () => marks().length > 0);
  await killGateway();
  const [{ job_id }] = (await lab.rest('GET /benches/one/jobs')).jobs;
  benches.one.edge.child.kill('SIGSTOP');
  await lab.gateway.stop('SIGKILL');
  await lab.startGateway();
  expect((await lab.call('cancel_job', { job_id }, token)).result.state).toBe('running');
  benches.one.edge.child.kill('SIGCONT');
  expect((await lab.jobEnd(job_id, token)).state).toBe('cancelled');
  await expect
    .poll(async () => Date.parse((await benches.one.status()).hold.endsAt) - Date.now())
    .toBeLessThan(3_600_000);
  await benches.other.reaches('online');
});

it('P6: a gateway without its database stops a script that it did not start', async () => {
  const { token } = await user();
  const { jobId } = await startLoop(token);
  await killGateway();
  await until(
    'progress',
    async () => (await context.lab.rest(`GET /jobs/${jobId}`, undefined, token)).progress,
  );
  await context.lab.postgres.stop();
  await until('the script to end', () => sandboxPids().length === 0).finally(() =>
    context.lab.postgres.resume(),
  );
  await expect.poll(async () => (await context.lab.jobEnd(jobId, token)).state).toBe('cancelled');
});

it("a watcher's script makes way for a new holder", async () => {
  const [viewer, { token }] = [await user({}, 'viewer'), await user()];
  const start = () => script('await mcp.sleep(2e4)', viewer.token, { background: true });
  const [{ jobId }] = await Promise.all([start(), start(), start(), start()]);
  await until('four sandboxes', () => sandboxPids().length === 4);
  expect((await script('return 1', token)).result).toBe(1);
  expect((await context.lab.jobEnd(jobId, viewer.token)).error.message).toMatch(/now holds the bench/);
});

it("P2: its steps and records outlive the edge's death, and its process does not", async () => {
  const { lab, benches } = context;
  const { name, token } = await user();
  const marks = watch('one');
  const answer = script(LOOP, token);
  await until('the loop', () => marks().length >= 5);
  const pids = sandboxPids();
  await benches.one.edge.stop('SIGKILL');
  const { jobId } = await answer;
  await benches.one.start();
  expect((await lab.jobEnd(jobId, token)).error.code).toBe('outcome_unknown');
  const [{ artifact_id }] = await until('the records', async () => {
    const { artifacts } = await lab.rest(`GET /artifacts?call=${jobId}`, undefined, token);
    return artifacts[0]?.sha256 && artifacts;
  });
  const rows = await (await lab.download(artifact_id, 'format=json', token)).json();
  expect(marks().length - rows.length).toBeLessThanOrEqual(1);
  await expectRecorded(jobId, name, marks());
  const isAlive = (pid: string) =>
    Promise.try(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8')).catch(() => '');
  await expect.poll(() => Promise.all(pids.map(isAlive))).toEqual(pids.map(() => ''));
});

it('P6: an edge without a link stops its scripts after 30 s', { timeout: 120_000 }, async () => {
  const { name, token } = await user();
  const { jobId, marks } = await startLoop(token);
  await killGateway(() => sleep(31_000));
  expect((await context.lab.jobEnd(jobId, token)).error.message).toMatch(/no link to the gateway for 30 s/);
  await expectRecorded(jobId, name, marks());
});
