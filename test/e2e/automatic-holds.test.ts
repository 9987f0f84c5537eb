import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { holdingLab, inMs, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';
import { CLIENTS, openSession } from '../support/mcp-clients.ts';

const IDLE_MS = 4000;
const site = holdingLab({ env: { BENCHGATE_HOLD_IDLE_MS: String(IDLE_MS) } }, { a: [[SAFE_PROBE]] });
const { user, watch } = site;
const hold = async () => (await site.benches.a.status()).hold;

it.each(CLIENTS)(
  'a read takes no hold, and a first write takes one and says so, in revision $era',
  async ({ connect }) => {
    const { name, token } = await user();
    const client = await connect(site.lab, token);
    expect([(await client.call('probe__echo')).content.length, await hold()]).toEqual([1, undefined]);
    const { content } = await client.call('probe__mark', { n: 1 });
    const { user: holder, endsAt } = await hold();
    expect([holder, content[0].text]).toEqual([name, '1']);
    expect(content[1].text).toMatch(
      new RegExp(`automatic hold.*ends at ${endsAt.slice(0, 19)}Z.*probe mark.*extend_reservation`),
    );
    expect((await client.call('probe__mark', { n: 2 })).content).toHaveLength(1);
  },
);

it("P4: of many users' first writes at once, only one user's reach the board", async () => {
  const users = await Promise.all(Array.from({ length: 10 }, () => user()));
  const marks = watch('a');
  const codes = await Promise.all(
    [...users, ...users].map(({ token }, n) => site.lab.codeOf('probe__mark', { n: n % 10 }, token)),
  );
  expect(codes.toSorted()).toEqual([...Array(18).fill('bench_reserved'), 'ok', 'ok']);
  expect(marks()).toEqual([codes.indexOf('ok'), codes.indexOf('ok')]);
});

it('it lasts while it is used, warns its holder, and ends by itself', async () => {
  const { lab } = site;
  const { token } = await user();
  const marks = watch('a');
  const stream = (await fetch(lab.mcpUrl, { headers: await openSession(lab, token) })).body.pipeThrough(
    new TextDecoderStream(),
  );
  await lab.call('probe__mark', { n: 1 }, token);
  for (const until = Date.now() + 1.2 * IDLE_MS; Date.now() < until; await sleep(300))
    await lab.call('probe__echo', {}, token);
  expect(marks()).toEqual([1]);

  for await (const text of stream) if (/notifications\/message.*ends at/.test(text)) break;
  await expect.poll(marks).toEqual([1, SAFE]);
  expect((await lab.call('probe__mark', { n: 2 }, token)).notice).toMatch(
    /last used a ended .* its time ran out.*automatic hold/,
  );
});

it('it ends when someone has waited for long enough, and its holder does not carry on unawares', async () => {
  const { lab } = site;
  const [holder, waiter] = [await user(), await user()];
  await lab.call('probe__mark', { n: 1 }, holder.token);
  const askedAt = Date.now();
  const { id } = await lab.reserve({ bench: 'a' }, waiter.token);
  expect((await lab.reserve({ bench: 'a' }, holder.token)).position).toBe(2);
  await lab.release({ id: (await lab.reserve({ bench: 'a' }, holder.token)).id }, holder.token);
  expect((await lab.rest('POST /reservations/extend', { minutes: 60 }, holder.token)).error.message).toMatch(
    /is waiting/,
  );

  const answers = [];
  for (; !answers.at(-1)?.error; await sleep(200))
    answers.push(await lab.call('probe__echo', {}, holder.token));
  expect(answers.at(-2).notice).toMatch(`It cannot be renewed: ${waiter.name} is waiting for a`);
  const { state, startsAt } = await lab.reservation(id, waiter.token, 'wait_seconds=30');
  expect([state, Date.parse(startsAt) - askedAt >= IDLE_MS]).toEqual(['active', true]);

  await lab.release({}, waiter.token);
  for (const n of [2, 3]) answers.push(await lab.call('probe__mark', { n }, holder.token));
  expect([
    answers.filter(({ error }) => error?.code === 'device_reset').length,
    answers.at(-1).result,
  ]).toEqual([1, 3]);
});

it.each([
  ['reserve_bench', { bench: 'a', minutes: 30 }],
  ['reserve_bench', { kinds: ['probe'], minutes: 30 }],
  ['extend_reservation', { minutes: 30 }],
])('%s %j keeps it for longer, and switches nothing off', async (tool, args) => {
  const { lab } = site;
  const { token } = await user();
  const marks = watch('a');
  await lab.call('probe__mark', { n: 1 }, token);
  expect((await lab.call(tool, args, token)).result).toMatchObject({
    state: 'active',
    kind: 'explicit',
    minutes: expect.closeTo(30, 0),
  });
  await lab.call('probe__mark', { n: 2 }, token);
  expect(marks()).toEqual([1, 2]);
});

it('a job stretches it over its time limit, and gives back what it did not need', async () => {
  const { lab } = site;
  const { token } = await user();
  const marks = watch('a');
  const job = lab.call('probe__soak', { n: 1, ms: 1.5 * IDLE_MS }, token);
  await expect.poll(marks).toEqual([1]);
  expect(Date.parse((await hold()).endsAt) - Date.now()).toBeGreaterThan(9 * 60_000);
  expect([(await job).result, marks()]).toEqual([1, [1]]);
  await expect.poll(marks).toEqual([1, SAFE]);
});

it('a job that could be cut off is refused', async () => {
  const { lab } = site;
  const { token } = await user();
  const marks = watch('a');
  const booking = await lab.reserve({ bench: 'a', start: inMs(5 * 60_000) });
  expect((await lab.call('probe__soak', { n: 1 }, token)).error).toMatchObject({
    code: 'hold_too_short',
    message: expect.stringMatching(/admin has booked a/),
  });
  await lab.release({ id: booking.id });
  await lab.reserve({ bench: 'a', minutes: 5 }, token);
  expect((await lab.call('probe__soak', { n: 2 }, token)).error.message).toMatch(/extend_reservation/);
  await lab.call('extend_reservation', { minutes: 10 }, token);
  await lab.call('probe__soak', { n: 3 }, token);
  expect(marks()).toEqual([3]);
});
