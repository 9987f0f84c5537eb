import { beforeAll, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PASSWORD, PROBE, type TestBench } from '../support/lab.ts';

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
let owner: { session: string; token: string };
beforeAll(async () => {
  lab = await Lab.start(scratch);
  bench = await lab.addBench('lab-1', [PROBE, { ...PROBE, name: 'twin' }], {});
  owner = await lab.person('owner');
});

const erase = (n: number, token = owner.token, where = 'lab-1/probe') =>
  lab.call('probe__erase', { n, bench: where }, token);
const timesRun = (n: number) => bench.marks().filter((mark) => mark === n).length;

/** The path of the link in the refusal. */
async function ask(n: number, token?: string): Promise<string> {
  const { error } = await erase(n, token);
  expect(error.code).toBe('confirmation_required');
  return new RegExp(`${lab.url}(/confirmations/\\S+)`).exec(error.message)[1];
}

it('lets exactly the confirmed call through, once, however many race for it', async () => {
  const link = await ask(1);
  expect(await ask(1)).toBe(link);
  expect(await lab.rest(`GET ${link}`, undefined, owner.session)).toMatchObject({
    state: 'pending',
    user: 'owner',
    device: 'probe',
    tool: 'probe__erase',
    arguments: { n: 1 },
  });
  await lab.rest(`POST ${link}/accept`, {}, owner.session);

  const others = [
    await erase(2),
    await erase(1, owner.token, 'lab-1/twin'),
    await erase(1, lab.tokens.admin),
  ];
  expect(others.filter(({ error }) => !error)).toEqual([]);
  const answers = await Promise.all(Array.from({ length: 10 }, () => erase(1)));
  expect(bench.marks()).toEqual([1]);
  const { callId } = answers.find(({ error }) => !error);
  expect((await lab.rest(`GET /audit?id=${callId}`)).entries).toMatchObject([
    { risk: 'dangerous', confirmation: link.split('/')[2] },
  ]);
  expect((await lab.rest(`POST ${link}/accept`, {}, owner.session)).error.code).toBe('conflict');
});

it('is accepted by no token, and cannot be read or decided by another user who knows its id', async () => {
  const link = await ask(3);
  for (const token of [owner.token, lab.tokens.admin])
    expect((await lab.rest(`POST ${link}/accept`, {}, token)).error.code).toBe('forbidden');
  for (const session of [(await lab.person('other')).session, await lab.adminSession()]) {
    for (const route of [`GET ${link}`, `POST ${link}/accept`, `POST ${link}/refuse`]) {
      expect((await lab.rest(route, undefined, session)).error.code).toBe('not_found');
    }
  }
  expect(await ask(3)).toBe(link);
});

it('tells the caller of a refusal, and forgets an acceptance after some minutes', async () => {
  await lab.rest(`POST ${await ask(4)}/refuse`, {}, owner.session);
  expect((await erase(4)).error).toMatchObject({
    code: 'forbidden',
    message: expect.stringMatching(/owner refused/),
  });
  const { expiresAt } = await lab.rest(`POST ${await ask(5)}/accept`, {}, owner.session);
  expect(Date.parse(expiresAt) - Date.now()).toBeCloseTo(300_000, -5);
  await lab.postgres.query("UPDATE confirmations SET expires_at = expires_at - interval '6 minutes'");
  await ask(5);
  expect([timesRun(4), timesRun(5)]).toEqual([0, 0]);
});

it('is accepted on the command line with a password', async () => {
  const id = (await ask(6)).split('/')[2];
  expect((await lab.cli(['confirmation', 'list'], owner.token)).stdout).toContain('probe__erase {"n":6}');
  expect((await lab.cli(['confirmation', 'accept', id], owner.token)).stderr).toMatch(/--sign-in/);
  expect((await lab.cli(['confirmation', 'accept', id, '--sign-in', 'owner'], '', PASSWORD)).code).toBe(0);
  expect((await erase(6)).result).toBe(6);
});

it("is an admin's to accept for a service account", async () => {
  const token = await lab.service('robot');
  const other = await lab.addBench('lab-2', [PROBE]);
  const { error } = await erase(7, token, 'lab-2');
  await lab.rest(
    `POST /confirmations/${/confirmations\/(\S+)/.exec(error.message)[1]}/accept`,
    {},
    await lab.adminSession(),
  );
  await erase(7, token, 'lab-2');
  expect(other.marks()).toEqual([7]);
});
