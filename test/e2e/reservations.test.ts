import { describe, expect, it } from 'vitest';
import { holdingLab, inMs, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { COUNTERS } from '../support/lab.ts';
import { run } from '../support/command.ts';
import { CLIENTS, textOf } from '../support/mcp-clients.ts';

const HOUR = 3_600_000;
const site = holdingLab(
  {},
  {
    a: [[SAFE_PROBE], { labels: { room: 'B12' } }],
    b: [[SAFE_PROBE, COUNTERS], { labels: { room: 'b12' } }],
  },
);
const { user, watch } = site;
const stateOf = async (id: string, token: string) => (await site.lab.reservation(id, token)).state;

it.each(CLIENTS)(
  'an AI reserves, is refused, queues and is served, in revision $era',
  async ({ connect }) => {
    const [first, second] = [await user(), await user()];
    const [holder, other] = [await connect(site.lab, first.token), await connect(site.lab, second.token)];
    const marks = watch('a');
    const held = (await holder.call('reserve_bench', { bench: 'a', minutes: 30 })).structuredContent;
    expect(held).toMatchObject({
      bench: 'a',
      state: 'active',
      next: expect.stringContaining('probe mark {"n":900}'),
    });
    expect((await holder.call('probe__mark', { n: 1 }))._meta.bench).toBe('a');

    for (const tool of ['probe__mark', 'probe__echo']) {
      expect(textOf(await other.call(tool, { n: 2, bench: 'a' }))).toMatch(
        new RegExp(
          `^bench_reserved: a is held by ${first.name} until ${held.endsAt.slice(0, 19)}Z \\(in 30 min\\).*reserve_bench`,
        ),
      );
    }
    const queued = (await other.call('reserve_bench', { bench: 'a' })).structuredContent;
    expect(queued).toMatchObject({ state: 'queued', position: 1, expectedStart: held.endsAt });
    const { benches } = (await other.call('list_benches')).structuredContent;
    expect(benches[0]).toMatchObject({ hold: { user: first.name, endsAt: held.endsAt }, waiting: 1 });
    expect(
      (await other.call('list_reservations')).structuredContent.reservations.map(({ id }) => id),
    ).toEqual([held.id, queued.id]);

    const waiting = other.call('reserve_bench', { bench: 'a', wait_seconds: 30 });
    expect((await holder.call('release_bench', { bench: 'a' })).structuredContent.state).toBe('ended');
    expect((await waiting).structuredContent).toMatchObject({ id: queued.id, state: 'active' });
    await other.call('probe__mark', { n: 3 });
    expect(marks()).toEqual([1, SAFE, 3]);
  },
);

it('P4: 200 requests at once give one holder, and the rest are served in order', async () => {
  const { lab } = site;
  const users = await Promise.all(Array.from({ length: 200 }, () => user()));
  const answers = await Promise.all(users.map(({ token }) => lab.reserve({ bench: 'a' }, token)));
  expect(Map.groupBy(answers, ({ state }) => state).get('active')).toHaveLength(1);
  const { reservations } = await lab.rest('GET /reservations?limit=1000');
  expect(reservations.map(({ position }) => position)).toEqual([
    undefined,
    ...Array.from({ length: 199 }, (_, n) => n + 1),
  ]);
  const arrivals = await lab.postgres.query(
    "SELECT id FROM reservations WHERE state <> 'ended' ORDER BY created_at, id",
  );
  expect(reservations.map(({ id }) => id)).toEqual(arrivals.map(({ id }) => id));

  const marks = watch('a');
  for (const [turn, { id, user: name }] of reservations.entries()) {
    const { token } = users.find((each) => each.name === name);
    expect((await lab.reservation(id, token, 'wait_seconds=30')).state).toBe('active');
    await lab.call('probe__mark', { n: turn }, token);
    await lab.release({ id }, token);
  }
  expect(marks()).toEqual(reservations.flatMap((_, turn) => [turn, SAFE]));
}, 180_000);

it('P4: Postgres itself refuses a second holder', async () => {
  const { id } = await site.lab.reserve({ bench: 'a' });
  const copy = `INSERT INTO reservations SELECT (jsonb_populate_record(r, jsonb_build_object('id', gen_random_uuid()))).* FROM reservations r WHERE id = $1`;
  await expect(site.lab.postgres.query(copy, [id])).rejects.toThrow(/one_holder/);
});

describe('a request', () => {
  it('finds a bench by labels or kinds, among those that its user may write to', async () => {
    const { lab } = site;
    const narrow = await user({ benches: ['b'] });
    expect((await lab.reserve({ labels: { room: 'b12' } }, narrow.token)).bench).toBe('b');
    expect(await lab.reserve({ kinds: ['counters'] }, (await user()).token)).toMatchObject({
      state: 'queued',
      bench: null,
    });
    expect((await lab.reserve({ labels: { room: 'b12' } }, (await user()).token)).bench).toBe('a');
    expect((await lab.reserve({ bench: 'a' }, narrow.token)).error.code).toBe('not_found');
    expect((await lab.reserve({ bench: 'a' }, (await user({}, 'viewer')).token)).error.code).toBe(
      'forbidden',
    );
  });

  it('for several benches gets all or none, and is passed only by those who do not delay it', async () => {
    const { lab } = site;
    const [holder, both, long, short] = [await user(), await user(), await user(), await user()];
    await lab.reserve({ bench: 'a', minutes: 30 }, holder.token);
    const pair = await lab.reserve({ benches: ['a', 'b'] }, both.token);
    expect([pair.state, (await site.benches.b.status()).hold]).toEqual(['queued', undefined]);
    expect((await lab.reserve({ bench: 'b', minutes: 40 }, long.token)).state).toBe('queued');
    expect((await lab.reserve({ bench: 'b', minutes: 20 }, short.token)).state).toBe('active');
    expect((await lab.rest('POST /reservations/extend', { minutes: 20 }, short.token)).error.message).toMatch(
      `${both.name} is waiting for b. You can add 9 minutes`,
    );
    for (const { token } of [holder, short]) await lab.release({}, token);
    expect(await lab.reservation(pair.id, both.token, 'wait_seconds=30')).toMatchObject({
      state: 'active',
      benches: ['a', 'b'],
    });
  });

  it('goes by priority, which the role caps, and then by age', async () => {
    const { lab } = site;
    await lab.reserve({ bench: 'a' }, (await user()).token);
    const asked = [];
    for (const [role, priority] of [
      ['engineer', 'low'],
      ['engineer', 'normal'],
      ['engineer', 'high'],
      ['admin', 'high'],
    ])
      asked.push((await lab.reserve({ bench: 'a', priority }, (await user({}, role)).token)).id);
    const { reservations } = await lab.rest('GET /reservations');
    expect(reservations.slice(1).map(({ id }) => asked.indexOf(id))).toEqual([3, 1, 2, 0]);
  });

  it('that is repeated makes no second reservation', async () => {
    const { lab } = site;
    const { token } = await user();
    const thrice = async (request: object) =>
      new Set((await Promise.all([1, 2, 3].map(() => lab.reserve(request, token)))).map(({ id }) => id));
    const slot = { bench: 'a', start: inMs(5 * HOUR) };
    for (const request of [{ bench: 'a' }, { kinds: ['counters'] }, { bench: 'a', request_id: 'r' }, slot])
      expect([...(await thrice(request))]).toEqual([expect.any(String)]);
    expect((await lab.rest('GET /reservations')).total).toBe(4);
    expect((await lab.reserve({ bench: 'a', minutes: 5 }, token)).error.message).toMatch(/behind your own/);
    expect((await lab.reserve({ bench: 'b', request_id: 'r' }, token)).error.code).toBe('conflict');

    await lab.release({ id: (await lab.reserve({ bench: 'a', request_id: 'r' }, token)).id }, token);
    expect((await lab.reserve({ bench: 'a', request_id: 'r' }, token)).state).toBe('ended');
    const releases = [await lab.release({ bench: 'a' }, token), await lab.release({ bench: 'a' }, token)];
    expect([releases[1].error.code, (await lab.reserve(slot, token)).state]).toEqual(['not_found', 'booked']);
  });

  it('outlasts the token that made it', async () => {
    const { lab } = site;
    const { token } = await user();
    const brief = await lab.rest('POST /tokens', { name: 'brief' }, token);
    const { id } = await lab.reserve({ bench: 'a' }, brief.token);
    await lab.rest(`DELETE /tokens/${brief.id}`);
    expect([await lab.codeOf('probe__mark', { n: 1, bench: 'a' }, token), await stateOf(id, token)]).toEqual([
      'ok',
      'active',
    ]);
  });

  it.each([
    [{ start: '2030-01-02T15:00:00' }, /with its zone/],
    [{ start: inMs(-HOUR) }, /is in the past/],
    [{ start: inMs(2 * HOUR), until: inMs(HOUR) }, /must end after it starts/],
    [{ start: inMs(HOUR), until: inMs(30 * HOUR) }, /at most 1440 minutes/],
    [{ minutes: 2000 }, /at most 1440 minutes, and this one is 2000/],
    [{ minutes: 0 }, /"minutes"/],
    [{ start: inMs(100 * 24 * HOUR) }, /within 90 days/],
    [{ until: inMs(-HOUR) }, /"until" is in the past/],
    [{ until: inMs(HOUR), minutes: 5 }, /not both/],
    [{ labels: { room: 'b12' } }, /not both/],
    [{ bench: undefined }, /Say which bench/],
    [{ bench: undefined, labels: { room: 'attic' } }, /0 fit/],
    [{ bench: undefined, kinds: ['counters'], count: 2 }, /1 fit, and you asked for 2/],
    [{ note: 'a\0b' }, /control characters/],
  ])('with %j says what is wrong', async (request, message) => {
    expect((await site.lab.reserve({ bench: 'a', ...request })).error.message).toMatch(message);
  });
});

describe('a booking', () => {
  it('is held from the moment it is made', async () => {
    const { lab } = site;
    const [booker, other] = [await user(), await user()];
    const booking = await lab.reserve({ bench: 'a', start: inMs(HOUR / 2) }, booker.token);
    expect(booking.state).toBe('booked');
    expect((await lab.reserve({ bench: 'a', start: inMs(HOUR) }, other.token)).error.message).toMatch(
      `is booked from`,
    );
    expect((await lab.reserve({ labels: { room: 'b12' }, start: inMs(HOUR) }, other.token)).bench).toBe('b');
    const tooLong = await lab.reserve({ bench: 'a', minutes: 40 }, other.token);
    expect(tooLong).toMatchObject({
      expectedStart: booking.endsAt,
      waitingFor: expect.stringMatching(/leaves 29 minutes now/),
    });
    await lab.release({ id: tooLong.id }, other.token);

    await lab.reserve({ bench: 'a', minutes: 10 }, other.token);
    const extend = (change: object) => lab.rest('POST /reservations/extend', change, other.token);
    expect((await extend({ minutes: 25 })).error.message).toMatch(
      `${booker.name} has booked a. You can add 19 minutes`,
    );
    expect((await extend({ until: booking.startsAt })).endsAt).toBe(booking.startsAt);
  });

  it('does not jump whoever is next in the queue', async () => {
    const { lab } = site;
    const { endsAt } = await lab.reserve({ bench: 'a' }, (await user()).token);
    await lab.reserve({ bench: 'a' }, (await user()).token);
    expect((await lab.reserve({ bench: 'a', start: endsAt }, (await user()).token)).error.message).toMatch(
      /next in the queue/,
    );
  });

  it('begins on time, after the hold before it has been made safe', async () => {
    const { lab } = site;
    const [early, booker] = [await user(), await user()];
    const marks = watch('a');
    const { id, startsAt } = await lab.reserve({ bench: 'a', start: inMs(4000) }, booker.token);
    expect((await lab.call('probe__mark', { n: 1, bench: 'a' }, early.token)).notice).toMatch(
      `${startsAt.slice(0, 19)}Z`,
    );
    expect((await lab.reservation(id, booker.token, 'while=booked&wait_seconds=30')).state).toBe('active');
    await lab.call('probe__mark', { n: 2 }, booker.token);
    expect(marks()).toEqual([1, SAFE, 2]);
  });

  it("is read in the caller's zone by the command line", async () => {
    const day = inMs(48 * HOUR).slice(0, 10);
    const env = { BENCHGATE_URL: site.lab.url, BENCHGATE_TOKEN: site.lab.tokens.admin, TZ: 'Asia/Kolkata' };
    const { stdout } = await run(
      ['reserve', '--bench', 'a', '--start', `${day} 15:00`, '--until', `${day} 16:00`],
      env,
    );
    expect(stdout).toMatch(`Booked a from ${day} 15:00 to ${day} 16:00`);
    expect((await site.lab.rest('GET /reservations')).reservations[0].startsAt).toBe(`${day}T09:30:00.000Z`);
  });
});

it('an extension stays within the maximum', async () => {
  await site.lab.reserve({ bench: 'a', minutes: 1400 });
  expect((await site.lab.cli(['extend', '--minutes', '41'])).stderr).toMatch(
    /at most 1440 minutes. You can add 40/,
  );
  expect(JSON.parse((await site.lab.cli(['extend', 'a', '--minutes', '40', '--json'])).stdout).minutes).toBe(
    1440,
  );
});

it('a guest uses the bench until the invitation is taken back, and nobody but its user changes a reservation', async () => {
  const { lab } = site;
  const [host, guest] = [await user(), await user()];
  const { id } = await lab.reserve({ bench: 'a' }, host.token);
  await lab.cli(['invite', guest.name], host.token);
  expect(await lab.codeOf('probe__mark', { n: 1, bench: 'a' }, guest.token)).toBe('ok');
  for (const [action, more] of [
    ['release'],
    ['extend', { minutes: 1 }],
    ['invite', { user: 'admin' }],
    ['force-release', { reason: 'x' }],
  ] as any)
    expect((await lab.rest(`POST /reservations/${action}`, { id, ...more }, guest.token)).error.code).toMatch(
      /not_found|forbidden/,
    );

  const running = lab.codeOf('probe__count', { to: 900 }, guest.token);
  await expect.poll(async () => (await lab.history(1))[0].tool).toBe('probe__count');
  await lab.cli(['invite', guest.name, '--remove'], host.token);
  expect([await running, await lab.codeOf('probe__echo', { bench: 'a' }, guest.token)]).toEqual([
    'interrupted',
    'bench_reserved',
  ]);
});

it('P8: a call that names no bench goes to the one that its own token chose, and only during the hold', async () => {
  const { lab } = site;
  const { token } = await user();
  const other = (await lab.rest('POST /tokens', { name: 'other' }, token)).token;
  const goesTo = async (credential: string) => {
    const { bench, error } = await lab.call('probe__echo', {}, credential);
    return bench ?? error.code;
  };
  await lab.reserve({ bench: 'b' }, token);
  expect([await goesTo(token), await goesTo(other)]).toEqual(['b', 'ambiguous_target']);
  await lab.call('probe__echo', { bench: 'b' }, other);
  await lab.call('probe__mark', { n: 1, bench: 'a' }, token);
  expect([await goesTo(token), await goesTo(other)]).toEqual(['ambiguous_target', 'b']);
  await lab.release({ bench: 'b' }, token);
  expect(await goesTo(other)).toBe('ambiguous_target');
});

it('a person can allow dangerous tools until the hold ends', async () => {
  const { lab } = site;
  const { token, session } = await lab.person('allower');
  const erase = (n: number, bench = 'a') => lab.codeOf('probe__erase', { n, bench }, token);
  expect(await erase(1)).toBe('confirmation_required');
  const [{ id }] = (await lab.rest('GET /confirmations', undefined, session)).confirmations;
  await lab.rest(`POST /confirmations/${id}/accept`, { tools: ['erase'] }, session);
  await lab.reserve({ bench: 'a' }, token);
  expect([await erase(1), await erase(2), await erase(3, 'b')]).toEqual([
    'ok',
    'ok',
    'confirmation_required',
  ]);
  expect((await lab.history()).find(({ arguments: args }) => args.n === 2).confirmation).toBe(id);
  await lab.release({ bench: 'a' }, token);
  expect(await erase(4)).toBe('confirmation_required');
});

it('utilisation counts the time that each bench was really held', async () => {
  const { lab } = site;
  const since = inMs(0);
  const { token } = await user();
  const { id } = await lab.reserve({ bench: 'b', minutes: 0.02 }, token);
  await lab.reserve({ bench: 'a', start: inMs(HOUR) }, token);
  await lab.reservation(id, token, 'while=active&wait_seconds=30');
  const report = await lab.rest(`GET /utilisation?since=${since}`);
  expect(report.benches).toMatchObject([
    { bench: 'a', heldPercent: 0, reservations: 0 },
    { bench: 'b', heldMinutes: 0.02, reservations: 1, users: 1 },
  ]);
  expect(report.benches[1].heldPercent).toBeCloseTo(
    (100 * 1200) / (Date.parse(report.until) - Date.parse(since)),
    1,
  );
});
