import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { holdingLab, inMs, SAFE_PROBE } from '../support/holding-lab.ts';

const pool = { labels: { pool: 'one' } };
const site = holdingLab({}, { a: [[SAFE_PROBE], pool], b: [[SAFE_PROBE], pool] });
const { user, watch } = site;
const mark = (bench: string, token: string) => site.lab.codeOf('probe__mark', { n: 1, bench }, token);

it('a hands-on reservation that was queued lasts without a word from its holder', async () => {
  const { lab } = site;
  const [first, person] = [await user(), await user()];
  await lab.reserve({ bench: 'a' }, first.token);
  const { id } = await lab.reserve({ bench: 'a', hands_on: true, patience_minutes: 0.04 }, person.token);
  await lab.release({}, first.token);
  await sleep(3000);
  expect((await site.benches.a.status()).hold).toMatchObject({ id, handsOn: true });
});

it('turning an automatic hold into a reservation gains nothing on those who wait', async () => {
  const { lab } = site;
  const [holder, waiter] = [await user(), await user()];
  await mark('a', holder.token);
  await lab.reserve({ bench: 'a' }, waiter.token);
  const extend = (by: object) => lab.rest('POST /reservations/extend', by, holder.token);
  expect((await extend({ until: (await site.benches.a.status()).hold.endsAt })).kind).toBe('explicit');
  expect((await extend({ minutes: 200 })).error.message).toMatch(`${waiter.name} is waiting`);
});

it('reserving switches off nothing of your own automatic hold', async () => {
  const { lab } = site;
  const { token } = await user();
  await mark('b', token);
  const marks = watch('b');
  expect((await lab.reserve({ bench: 'b', start: inMs(0) }, token)).error.message).toMatch(/without "start"/);
  expect([(await lab.reserve(pool, token)).bench, marks()]).toEqual(['b', []]);
});

it('a request with an end and no start keeps that end, and is the same request later', async () => {
  const { lab } = site;
  const [first, next] = [await user(), await user()];
  await lab.reserve({ bench: 'a' }, first.token);
  const request = { bench: 'a', until: inMs(600_000) };
  const { id } = await lab.reserve(request, next.token);
  await lab.release({}, first.token);
  expect(await lab.reserve({ ...request, wait_seconds: 30 }, next.token)).toMatchObject({
    id,
    state: 'active',
    endsAt: request.until,
  });
  const late = await lab.reserve({ bench: 'a', until: inMs(1000), wait_seconds: 30 }, first.token);
  expect(late.endReason).toBe('its time ran out in the queue');
});

it('a release ends no more than it names, and is in the history of each bench', async () => {
  const { lab } = site;
  const [holder, waiter] = [await user(), await user()];
  const { id } = await lab.reserve({ benches: ['a', 'b'] }, holder.token);
  const queued = await lab.reserve({ bench: 'a' }, waiter.token);
  expect((await lab.release({ bench: 'a' }, holder.token)).error.message).toMatch('has a and b');
  expect((await lab.release({}, waiter.token)).error.message).toMatch(queued.id);
  await lab.release({}, holder.token);
  expect((await lab.rest('GET /audit?bench=b&tool=end_reservation&limit=1')).entries).toMatchObject([
    { arguments: { id } },
  ]);
});
