import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { run } from '../support/command.ts';
import { holdingLab, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { CLIENTS } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const site = holdingLab({}, { a: [[SAFE_PROBE]] });
const { user, watch } = site;
const mark = (n: number, token?: string) => site.lab.codeOf('probe__mark', { n }, token);
const atThePc = (action: string) => run(['edge', action, '--data-dir', join(site.benches.a.folder, 'state')]);

async function restartGateway(): Promise<void> {
  await site.lab.startGateway();
  await site.benches.a.reaches('online');
}

/** Starts a write, and holds it between "hold the bench" and its dispatch for the length of `meanwhile`. */
async function delayedWrite(n: number, token: string, meanwhile: () => Promise<unknown>): Promise<string> {
  const { postgres } = site.lab;
  const blocker = await postgres.connect();
  await blocker.query('BEGIN; LOCK audit_rows');
  const code = mark(n, token);
  await until(
    'the blocked insert',
    async () => (await postgres.query('SELECT 1 FROM pg_locks WHERE NOT granted'))[0],
  );
  await meanwhile().finally(() => blocker.end());
  return code;
}

it('a gateway restart keeps holder, queue and bookings, and switches nothing off', async () => {
  const { lab } = site;
  const [holder, ...waiters] = [await user(), await user(), await user()];
  const marks = watch('a');
  await mark(1, holder.token);
  for (const { token } of waiters) await lab.reserve({ bench: 'a' }, token);
  await lab.reserve({ bench: 'a', start: new Date(Date.now() + 86_400_000) });
  const listed = async () =>
    (await lab.rest('GET /reservations')).reservations.map((each) => ({ ...each, waitingFor: undefined }));
  const before = await listed();
  await lab.gateway.stop('SIGKILL');
  await restartGateway();
  expect([await mark(2, holder.token), await mark(3, waiters[0].token)]).toEqual(['ok', 'bench_reserved']);
  expect([await listed(), marks()]).toEqual([before, [1, 2]]);
  await lab.release({}, holder.token);
  expect((await lab.reserve({ bench: 'a', wait_seconds: 30 }, waiters[0].token)).state).toBe('active');
});

it('an edge restart keeps the hold and runs no safe state, and the holder hears once of the state that was lost', async () => {
  const [holder, waiter] = [await user(), await user()];
  const marks = watch('a');
  await mark(1, holder.token);
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    await site.benches.a.edge.stop(signal);
    await site.benches.a.start();
    expect([await mark(2, waiter.token), await mark(3, holder.token), await mark(4, holder.token)]).toEqual([
      'bench_reserved',
      'device_reset',
      'ok',
    ]);
  }
  expect(marks()).toEqual([1, 4, 4]);
});

it('P5: with the gateway dead, the edge makes the bench safe on time, and the history learns of it once', async () => {
  const { lab } = site;
  const { name, token } = await user();
  const marks = watch('a');
  const { endsAt } = await lab.reserve({ bench: 'a', minutes: 0.05 }, token);
  await lab.gateway.stop('SIGKILL');
  await expect.poll(marks).toEqual([SAFE]);
  await restartGateway();
  const steps = async () =>
    (await lab.history()).filter(({ client }) => client === `safe state: the hold of ${name} ran out`);
  await expect.poll(steps).toMatchObject([{ tool: 'probe__mark', outcome: 'ok' }]);
  expect(Date.parse((await steps())[0].at)).toBeGreaterThanOrEqual(Date.parse(endsAt));

  // Killed before the acknowledgement, the edge sends its journal again.
  await site.benches.a.edge.stop('SIGKILL');
  await site.benches.a.start();
  expect([await mark(1), marks(), (await steps()).length]).toEqual(['ok', [SAFE, 1], 1]);
});

it('P5: a bench that is offline when its hold ends is granted only after its edge has made it safe', async () => {
  const { lab } = site;
  const [holder, waiter] = [await user(), await user()];
  const marks = watch('a');
  await mark(1, holder.token);
  await site.benches.a.edge.stop('SIGKILL');
  await site.benches.a.reaches('offline');
  expect((await lab.release({}, holder.token)).next).toMatch(/not yet confirmed/);
  const { id, ...queued } = await lab.reserve({ bench: 'a' }, waiter.token);
  expect([queued.state, queued.waitingFor, queued.expectedStart]).toEqual([
    'queued',
    'a is offline',
    undefined,
  ]);
  await site.benches.a.start();
  await lab.reservation(id, waiter.token, 'wait_seconds=30');
  expect([await mark(2, waiter.token), marks()]).toEqual(['ok', [1, SAFE, 2]]);
});

it('P4: an extension that the edge has not stored does not count', async () => {
  const { lab } = site;
  const { id, endsAt } = await lab.reserve({ bench: 'a' });
  site.benches.a.edge.child.kill('SIGSTOP');
  const code = await lab.codeOf('extend_reservation', { minutes: 10 });
  site.benches.a.edge.child.kill('SIGCONT');
  expect([code, (await lab.reservation(id)).endsAt]).toEqual(['bench_offline', endsAt]);
  await site.benches.a.reaches('online');
});

it('P4: a write that is delayed past the end of its hold is refused by the edge', async () => {
  const { token } = await user();
  const marks = watch('a');
  await site.lab.reserve({ bench: 'a', minutes: 0.04 }, token);
  expect(await delayedWrite(1, token, () => until('the safe state', () => marks().length > 0))).toBe(
    'hold_ended',
  );
  expect(marks()).toEqual([SAFE]);
});

describe('P9: Stop', () => {
  it('refuses a write that was delayed past it', async () => {
    const { token } = await user();
    const marks = watch('a');
    await site.lab.reserve({ bench: 'a' }, token);
    expect(await delayedWrite(1, token, () => site.lab.call('stop_bench', {}, token))).toBe('hold_ended');
    expect([await mark(2, token), marks()]).toEqual(['ok', [SAFE, 2]]);
  });

  it('works for anyone who may write, past a rate limit, a queue and a call that will not end', async () => {
    const { lab } = site;
    const [holder, bystander] = [
      await user(),
      await user({ rate: 1, tools: ['probe__mark'], danger: 'deny' }),
    ];
    const marks = watch('a');
    const calls = [lab.codeOf('probe__mark', { n: 1, ms: 25_000 }, holder.token)];
    await expect.poll(marks).toEqual([1]);
    calls.push(mark(2, holder.token));
    await expect.poll(async () => (await lab.history(1))[0].arguments.n).toBe(2);
    await expect.poll(() => lab.codeOf('get_status', {}, bystander.token)).toBe('limit_exceeded');
    for (const { token } of [
      await user({}, 'viewer'),
      await user({ readOnly: true }),
      await user({ tools: ['probe__echo'] }),
    ])
      expect(await lab.codeOf('stop_bench', { bench: 'a' }, token)).toBe('forbidden');

    expect(
      (await lab.call('stop_bench', { bench: 'a', reason: 'smoke', stray: 1 }, bystander.token)).result.safe,
    ).toBe(true);
    expect([await Promise.all(calls), marks()]).toEqual([
      ['outcome_unknown', 'cancelled'],
      [1, SAFE],
    ]);
    expect((await lab.call('probe__mark', { n: 3 }, holder.token)).error.message).toMatch(
      `${bystander.name} stopped the bench (smoke)`,
    );
    expect(await mark(4, holder.token)).toBe('ok');
  });

  it('by a person refuses writes and grants until a person resumes', async () => {
    const { lab } = site;
    const { session, token } = await lab.person('supervisor');
    expect((await lab.rest('POST /stop', { bench: 'a' }, session)).untilResumed).toBe(true);
    const { id, waitingFor } = await lab.reserve({ bench: 'a' }, token);
    expect([waitingFor, await mark(1), await lab.codeOf('probe__echo')]).toEqual([
      'a is stopped until a person resumes it',
      'bench_stopped',
      'ok',
    ]);
    await lab.call('stop_bench', { bench: 'a', until_resumed: false });
    expect([(await lab.rest('POST /resume', { bench: 'a' })).error.code, await mark(1)]).toEqual([
      'forbidden',
      'bench_stopped',
    ]);
    await lab.rest('POST /resume', { bench: 'a' }, session);
    await lab.reservation(id, token, 'wait_seconds=30');
    expect(await mark(2, token)).toBe('ok');
  });

  it('works with Postgres down, through every way in and on a new link, and is recorded afterwards', async () => {
    const { lab } = site;
    const { name, token } = await user();
    const clients = await Promise.all(CLIENTS.map(({ connect }) => connect(lab, token)));
    const marks = watch('a');
    await mark(1, token);
    await lab.postgres.stop();
    try {
      await until('the gateway to notice', async () => (await lab.codeOf('get_status')) === 'unavailable');
      for (const client of clients)
        expect((await client.call('stop_bench', { bench: 'a' })).structuredContent.safe).toBe(true);
      await site.benches.a.edge.stop('SIGKILL');
      const edge = site.benches.a.launch();
      await until('the link', () => edge.stderr.includes('Linked'));
      expect((await lab.cli(['stop', 'a', '--once'], token)).code).toBe(0);
      expect(marks()).toEqual([1, SAFE, SAFE, SAFE]);
    } finally {
      await lab.postgres.resume();
    }
    await expect
      .poll(async () => (await lab.rest(`GET /audit?user=${name}&tool=stop_bench&outcome=ok`)).entries)
      .toHaveLength(3);
    await site.benches.a.reaches('online');
  });

  it('says so when the bench is offline, and reaches it when it links', async () => {
    const marks = watch('a');
    await site.benches.a.edge.stop();
    expect((await site.lab.call('stop_bench', { bench: 'a' })).error.message).toMatch(/NOT STOPPED/);
    await site.benches.a.start();
    await expect.poll(marks).toEqual([SAFE]);
  });

  it.each(['running', 'dead'])('works at the bench PC with no gateway and the edge %s', async (edge) => {
    const { lab } = site;
    const { token } = await user();
    const marks = watch('a');
    await mark(1, token);
    await lab.gateway.stop('SIGKILL');
    if (edge === 'dead') await site.benches.a.edge.stop('SIGKILL');
    const since = new Date().toISOString();
    const stopped = await atThePc('stop');
    const marksAtStop = marks();
    await lab.startGateway();
    await (edge === 'dead' ? site.benches.a.start() : site.benches.a.reaches('online'));
    expect([stopped.code, stopped.stdout, marksAtStop]).toEqual([
      0,
      expect.stringMatching(/^a is stopped/),
      [1, SAFE],
    ]);

    expect((await lab.call('probe__mark', { n: 2 }, token)).error).toMatchObject({
      code: 'bench_stopped',
      message: expect.stringMatching(/at the bench PC/),
    });
    await expect
      .poll(async () => (await lab.rest(`GET /audit?via=edge&tool=stop_bench&since=${since}`)).entries)
      .toMatchObject([{ outcome: 'ok' }]);
    await atThePc('resume');
    await expect.poll(() => mark(3, token)).toBe('device_reset');
    expect(await mark(4, token)).toBe('ok');
  });
});
