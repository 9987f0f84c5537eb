import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { holdingLab, inMs, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { PROBE, safeMark, TestBench } from '../support/lab.ts';

const site = holdingLab(
  {},
  {
    a: [[SAFE_PROBE]],
    rack: [
      [
        { ...SAFE_PROBE, name: 'supply', deny: ['mark'] },
        { ...PROBE, name: 'board' },
        { ...PROBE, name: 'forgotten' },
      ],
      {
        safeState: [
          { device: 'board', ...safeMark(801) },
          { waitMs: 300 },
          { device: 'supply', ...safeMark(802) },
        ],
      },
    ],
    broken: [[{ ...PROBE, safeState: [{ tool: 'hang' }, safeMark(SAFE)] }]],
  },
);
const { user, watch } = site;

describe('P5: a handover', () => {
  it('drops queued calls, lets the one in flight finish, runs the safe state in order, and only then grants', async () => {
    const { lab } = site;
    const [first, next] = [await user(), await user()];
    const marks = watch('rack');
    const on = (device: string, tool: string, args: object, token = first.token) =>
      lab.codeOf(`probe__${tool}`, { ...args, bench: `rack/${device}` }, token);
    const calls = [on('forgotten', 'mark', { n: 1, ms: 3000 })];
    await expect.poll(marks).toEqual([1]);
    calls.push(on('forgotten', 'mark', { n: 2 }), on('board', 'count', { to: 900 }));
    await expect.poll(async () => (await lab.rest('GET /audit?outcome=pending')).entries).toHaveLength(3);
    const { id } = await lab.reserve({ bench: 'rack' }, next.token);

    const released = lab.release({}, first.token);
    await expect
      .poll(async () => (await lab.reservation(id, next.token)).waitingFor)
      .toBe('rack is being made safe');
    expect(await Promise.all(calls)).toEqual(['ok', 'cancelled', 'interrupted']);
    await released;
    await lab.reservation(id, next.token, 'wait_seconds=30');
    await on('board', 'mark', { n: 3 }, next.token);
    expect(marks()).toEqual([1, 801, 802, SAFE, 3]);

    const history = await lab.history();
    const [inFlight, ...steps] = [1, 801, 802, SAFE].map((n) =>
      history.find(({ arguments: args }) => args.n === n),
    );
    expect(Date.parse(steps[0].at) - Date.parse(inFlight.at)).toBeGreaterThan(2900);
    expect(Date.parse(steps[1].at) - Date.parse(steps[0].at)).toBeGreaterThan(290);
    for (const step of steps)
      expect(step).toMatchObject({
        via: 'edge',
        bench: 'rack',
        tool: 'probe__mark',
        outcome: 'ok',
        client: `safe state: the hold of ${first.name} ended`,
      });
  });

  it('flags the device that nothing makes safe', async () => {
    const { benches } = await site.lab.rest('GET /benches');
    expect(
      benches.flatMap(({ devices }) =>
        devices.filter(({ noSafeState }) => noSafeState).map(({ name }) => name),
      ),
    ).toEqual(['forgotten']);
  });

  it('that fails does the rest, and quarantines the bench until an admin clears it', async () => {
    const { lab } = site;
    const [first, next] = [await user(), await user()];
    await lab.call('probe__mark', { n: 1, bench: 'broken' }, first.token);
    const { id } = await lab.reserve({ bench: 'broken' }, next.token);
    await lab.release({}, first.token);
    await site.benches.broken.reaches('quarantined');
    expect((await site.benches.broken.status()).detail).toMatch(
      /safe state failed.*probe hang: .*did not finish/,
    );
    expect(site.benches.broken.marks()).toEqual([1, SAFE]);
    expect(await lab.reservation(id, next.token, 'wait_seconds=0.5')).toMatchObject({
      state: 'queued',
      waitingFor: 'broken is quarantined',
    });
    expect(await lab.codeOf('probe__mark', { n: 2, bench: 'broken' }, first.token)).toBe('bench_quarantined');
    await lab.cli(['bench', 'clear', 'broken']);
    expect((await lab.reservation(id, next.token, 'wait_seconds=30')).state).toBe('active');
  });

  it.each([
    [{ safeState: [{ device: 'psu', tool: 'mark' }] }, /bench.yaml:\d+: .*no device "psu"/],
    [{ safeState: [{ device: 'probe' }] }, /bench.yaml:\d+: .*"device" and "tool"/],
    [{ safeState: [{ device: 'probe', tool: 'of' }] }, /cannot call of on probe: it has no such tool/],
    [{ safeState: [{ device: 'probe', tool: 'mark', args: { n: 'zero' } }] }, /"n" must be integer/],
  ])('that cannot work keeps the edge from starting: %j', async (extra, message) => {
    const bench = new TestBench(site.lab, 'mistyped');
    bench.configure([PROBE], extra);
    expect([await bench.launch().exited, bench.edge.stderr]).toEqual([1, expect.stringMatching(message)]);
  });
});

describe('P5: a reservation', () => {
  type Subject = { id: string; name: string; token: string };
  const STATES: Record<string, (token: string, more: object) => Promise<{ id: string }>> = {
    queued: (token, more) => site.lab.reserve({ bench: 'a', ...more }, token),
    booked: (token, more) => site.lab.reserve({ bench: 'a', start: inMs(1500), ...more }, token),
    unused: (token, more) => site.lab.reserve({ bench: 'a', ...more }, token),
    'hands-on': (token, more) => site.lab.reserve({ bench: 'a', hands_on: true, ...more }, token),
    async busy(token, more) {
      const reservation = await site.lab.reserve({ bench: 'a', ...more }, token);
      void site.lab.call('probe__count', { to: 900 }, token);
      await expect.poll(async () => (await site.lab.history(1))[0].tool).toBe('probe__count');
      return reservation;
    },
    async automatic(token) {
      await site.lab.call('probe__mark', { n: 1, bench: 'a' }, token);
      return (await site.benches.a.status()).hold;
    },
  };
  const ENDINGS: Record<
    string,
    { ask?: object; act?: (subject: Subject) => Promise<unknown>; reason: RegExp; never?: string[] }
  > = {
    release: { act: ({ id, token }) => site.lab.release({ id }, token), reason: /released it$/ },
    force: {
      act: ({ id }) => site.lab.cli(['release', id, '--force', 'smoke']),
      reason: /admin released it by force \(smoke\)/,
    },
    disabling: {
      act: ({ name }) => site.lab.rest(`PATCH /users/${name}`, { disabled: true }),
      reason: /was disabled/,
    },
    maintenance: {
      act: async () =>
        site.lab.release(
          await site.lab.rest('POST /maintenance', { bench: 'a', displace: true }).then(({ id }) => ({ id })),
        ),
      reason: /maintenance/,
      never: ['queued'],
    },
    time: { ask: { minutes: 0.03 }, reason: /time/, never: ['queued', 'automatic'] },
    absence: {
      ask: { patience_minutes: 0.02, idle_minutes: 0.02 },
      reason: /stopped asking|left unused/,
      never: ['booked', 'hands-on', 'busy', 'automatic'],
    },
  };
  const CASES = Object.keys(STATES).flatMap((state) =>
    Object.keys(ENDINGS)
      .filter((ending) => !ENDINGS[ending].never?.includes(state))
      .map((ending) => ({ state, ending })),
  );

  it.each(CASES)(
    'that is $state ends by $ending, and the next user gets a safe bench',
    async ({ state, ending }) => {
      const { lab } = site;
      const { ask = {}, act, reason } = ENDINGS[ending];
      const [subject, next] = [await user(), await user()];
      const marks = watch('a');
      const isHeld = !['queued', 'booked'].includes(state);
      // A drained bench keeps a request queued, and a booking from beginning.
      if (!isHeld) await lab.rest('PUT /benches/a/drain');
      const { id } = await STATES[state](subject.token, ask);
      await act?.({ id, ...subject });
      await expect
        .poll(
          async () =>
            (await lab.postgres.query('SELECT end_reason FROM reservations WHERE id = $1', [id]))[0]
              .end_reason,
        )
        .toMatch(reason);
      await lab.rest('DELETE /benches/a/drain');

      expect((await lab.reserve({ bench: 'a', wait_seconds: 30 }, next.token)).state).toBe('active');
      expect(await lab.codeOf('probe__mark', { n: 2 }, next.token)).toBe('ok');
      if (isHeld) expect(marks().slice(-2)).toEqual([SAFE, 2]);
      else if (ending !== 'maintenance') expect(marks()).toEqual([2]);
    },
  );

  it('is kept by a waiter who asks after it, and by an idle limit while a call runs', async () => {
    const { lab } = site;
    const [holder, waiter] = [await user(), await user()];
    await lab.reserve({ bench: 'a', idle_minutes: 0.03 }, holder.token);
    const { id } = await lab.reserve({ bench: 'a', patience_minutes: 0.03 }, waiter.token);
    let code;
    void lab.codeOf('probe__count', { to: 120 }, holder.token).then((result) => (code = result));
    for (; !code; await sleep(200)) await lab.call('list_reservations', {}, waiter.token);
    expect([code, (await lab.reservation(id, waiter.token, 'wait_seconds=30')).state]).toEqual([
      'ok',
      'active',
    ]);
  });

  it('ends with its bench', async () => {
    const { lab } = site;
    await lab.addBench('doomed', [PROBE]);
    const ids = [];
    for (const more of [{}, { request_id: 'queued' }, { start: inMs(86_400_000) }])
      ids.push((await lab.reserve({ bench: 'doomed', ...more })).id);
    await lab.rest('DELETE /benches/doomed');
    await expect
      .poll(() => Promise.all(ids.map(async (id) => (await lab.reservation(id)).endReason)))
      .toEqual(Array(3).fill('its bench was removed'));
  });
});

it('a holder whose bench was taken by force is told why, and takes nothing back by accident', async () => {
  const { lab } = site;
  const { token } = await user();
  await lab.call('probe__mark', { n: 1, bench: 'a' }, token);
  await lab.cli(['release', 'a', '--force', 'the supply smells']);
  expect((await lab.call('probe__mark', { n: 2, bench: 'a' }, token)).error).toMatchObject({
    code: 'device_reset',
    message: expect.stringContaining('the supply smells'),
  });
  expect((await site.benches.a.status()).hold).toBeUndefined();
});

it('hands-on: the edge makes the bench safe, lets go of its devices, refuses every call, and takes them back', async () => {
  const { lab } = site;
  const { token } = await user();
  const marks = watch('a');
  const deviceState = async () => (await site.benches.a.status()).devices[0].state;
  await lab.call('probe__mark', { n: 1, bench: 'a' }, token);
  expect((await lab.cli(['reserve', '--bench', 'a', '--hands-on'], token)).stdout).toMatch(
    /has let go of its devices\.\n$/,
  );
  expect([marks(), site.benches.a.appProcesses()]).toEqual([[1, SAFE], 0]);
  expect((await lab.call('probe__echo', { bench: 'a' }, token)).error.message).toMatch(/held hands-on/);

  await site.benches.a.edge.stop();
  await site.benches.a.start();
  expect([await deviceState(), site.benches.a.appProcesses()]).toEqual(['hands_on', 0]);
  expect((await lab.call('stop_bench', { bench: 'a' })).result).toMatchObject({
    safe: false,
    next: expect.stringMatching(/hands-on/),
  });

  await lab.release({}, token);
  await lab.call('probe__mark', { n: 2, bench: 'a' }, token);
  expect([marks(), site.benches.a.appProcesses()]).toEqual([[1, SAFE, SAFE, 2], 1]);
});

it('draining lets the present hold run out, and begins no other', async () => {
  const { lab } = site;
  const [holder, waiter] = [await user(), await user()];
  await lab.reserve({ bench: 'a' }, holder.token);
  const drained = lab.cli(['bench', 'drain', 'a', '--reason', 'upgrade', '--wait']);
  await expect.poll(async () => (await site.benches.a.status()).draining).toBe('upgrade');
  const { id } = await lab.reserve({ bench: 'a' }, waiter.token);
  expect(await lab.codeOf('probe__mark', { n: 1 }, holder.token)).toBe('ok');
  expect((await lab.call('extend_reservation', { minutes: 1 }, holder.token)).error.message).toMatch(
    /being drained/,
  );
  await lab.release({}, holder.token);
  expect((await drained).stdout).toMatch(/^Drained/);
  expect(await lab.codeOf('probe__mark', { n: 2, bench: 'a' }, holder.token)).toBe('bench_drained');
  expect(await lab.reservation(id, waiter.token)).toMatchObject({
    state: 'queued',
    waitingFor: 'a is drained (upgrade)',
  });
  await lab.cli(['bench', 'undrain', 'a']);
  expect((await lab.reservation(id, waiter.token, 'wait_seconds=30')).state).toBe('active');
});

it('a maintenance window displaces others only when told to', async () => {
  const { lab } = site;
  const { token } = await user();
  const { id } = await lab.reserve({ bench: 'a' }, token);
  const start = inMs(600_000);
  const window = [
    'bench',
    'maintenance',
    'a',
    '--start',
    start,
    '--minutes',
    '5000',
    '--note',
    'calibration',
  ];
  expect((await lab.cli(window)).stderr).toMatch(/not free.*displace/);
  expect((await lab.cli([...window, '--displace'])).code).toBe(0);
  expect(await lab.reservation(id, token)).toMatchObject({ state: 'active', endsAt: start });
  expect((await lab.reserve({ bench: 'a', start: inMs(86_400_000) }, token)).error.message).toMatch(
    /for maintenance.*calibration/,
  );
});
