import { decodeJwt, decodeProtectedHeader } from 'jose';
import { beforeAll, describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE } from '../support/lab.ts';
import { CLIENTS, postMcp, textOf, toolCall } from '../support/mcp-clients.ts';

const scratch = fileScratch();
let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start(scratch);
  await lab.addBench('lab-1', [PROBE]);
});

const make = (scope: object, by?: string) => lab.rest('POST /tokens', { name: 'made', ...scope }, by);
const echoWith = async (token: string) =>
  (await postMcp(lab, toolCall(1, 'probe__echo'), { authorization: `Bearer ${token}` })).status;

describe('a token', () => {
  it('is made, listed with its last use, and revoked on the command line', async () => {
    const made = await lab.cli([
      'token',
      'create',
      '--name',
      'ci',
      '--tools',
      'probe__echo, probe__m*',
      '--danger',
      'deny',
      '--expires',
      '2h',
      '--json',
    ]);
    const { id, token, expiresAt } = JSON.parse(made.stdout);
    expect(Date.parse(expiresAt) - Date.now()).toBeCloseTo(7_200_000, -5);
    const listed = async () =>
      JSON.parse((await lab.cli(['token', 'list', '--json'])).stdout).find((entry) => entry.id === id);
    expect(await listed()).toMatchObject({
      tools: ['probe__echo', 'probe__m*'],
      admin: false,
      lastUsedAt: null,
    });
    expect(await echoWith(token)).toBe(200);
    expect((await listed()).lastUsedAt).toEqual(expect.any(String));
    expect(JSON.stringify(await listed())).not.toMatch(/hash|bg_/);
    await lab.cli(['token', 'revoke', id]);
    expect([await echoWith(token), await listed()]).toEqual([401, undefined]);
  });

  const narrow = {
    readOnly: true,
    danger: 'deny',
    benches: ['lab-*'],
    tools: ['probe__e*'],
    rate: 500,
    expires: '1h',
  };

  it.each([
    [{ admin: true }],
    [{ readOnly: false }],
    [{ danger: 'ask' }],
    [{ benches: ['*'] }],
    [{ benches: ['lab-1', 'other'] }],
    [{ tools: ['probe__*'] }],
    [{ rate: null }],
    [{ expires: '2h' }],
    [{ user: 'someone' }],
  ])('never makes one that is stronger by %j', async (wider) => {
    expect((await make(wider, (await make(narrow)).token)).error.code).toBe('forbidden');
  });

  it('passes its narrowing on, and takes what it made along when revoked', async () => {
    const parent = await make(narrow);
    const child = await make({ tools: ['probe__echo'] }, parent.token);
    const grandchild = await make({}, child.token);
    expect(grandchild).toMatchObject({
      readOnly: true,
      danger: 'deny',
      benches: ['lab-*'],
      tools: ['probe__echo'],
      rate: 500,
      expiresAt: parent.expiresAt,
    });
    expect((await lab.rest(`DELETE /tokens/${parent.id}`, undefined, child.token)).error.code).toBe(
      'forbidden',
    );
    await lab.rest(`DELETE /tokens/${parent.id}`);
    expect(await echoWith(grandchild.token)).toBe(401);
  });

  it('with the admin scope only looks if it is read-only', async () => {
    const { token } = await make({ admin: true, readOnly: true });
    expect((await lab.rest('GET /users', undefined, token)).users).toHaveLength(1);
    const changes = [
      lab.rest('POST /groups', { group: 'g' }, token),
      make({ user: await lab.service('other').then(() => 'other') }, token),
    ];
    const victim = await make({});
    changes.push(lab.rest(`DELETE /tokens/${victim.id}`, undefined, token));
    expect((await Promise.all(changes)).map(({ error }) => error?.code)).toEqual([
      'forbidden',
      'forbidden',
      'forbidden',
    ]);
  });

  it('past its rate is refused without a row for each refusal, and slows no other', async () => {
    const { id, token } = await make({ rate: 2 });
    const answers = await Promise.all(Array.from({ length: 100 }, () => lab.call('probe__echo', {}, token)));
    const refused = answers.filter(({ error }) => error?.code === 'limit_exceeded').length;
    expect(refused).toBeGreaterThan(60);
    expect(refused).toBeLessThanOrEqual(91);
    expect(await echoWith(lab.tokens.admin)).toBe(200);
    const recorded = async () => {
      const { entries } = await lab.rest(`GET /audit?token=${id}&outcome=limit_exceeded`);
      return [entries.length <= 4, entries.reduce((sum, entry) => sum + (entry.arguments.count ?? 1), 0)];
    };
    await expect.poll(recorded).toEqual([true, refused]);
  });
});

describe('an exchanged JWT', () => {
  it.each(CLIENTS)('covers only the tools named, in revision $era', async ({ connect }) => {
    const jwt = (await lab.cli(['token', 'exchange', '--tools', 'probe__echo'])).stdout.trim();
    const { aud, exp, iat } = decodeJwt(jwt);
    expect([aud, Math.round((exp - iat) / 60)]).toEqual([lab.mcpUrl.href, 5]);
    const client = await connect(lab, jwt);
    expect((await client.list()).map(({ name }) => name)).toEqual(['probe__echo']);
    expect(textOf(await client.call('probe__echo'))).toBe('{}');
    expect(textOf(await client.call('probe__mark', { n: 1 }))).toMatch(/^forbidden: /);
    expect(textOf(await client.call('list_benches'))).toMatch(/^forbidden: /);
  });

  it('works only on /mcp, for its minutes, and while its token does', async () => {
    const parent = await make({ tools: ['probe__e*'] });
    const buy = (wanted: object) =>
      lab.rest('POST /tokens/exchange', { tools: ['probe__echo'], ...wanted }, parent.token);
    expect((await buy({ tools: ['probe__mark'] })).error.code).toBe('forbidden');
    expect((await buy({ minutes: 60 })).error.code).toBe('invalid_arguments');
    const [brief, lasting] = [(await buy({ minutes: 0.05 })).token, (await buy({})).token];
    expect([
      await echoWith(brief),
      await echoWith(lasting),
      await echoWith(`${lasting.slice(0, -4)}AAAA`),
    ]).toEqual([200, 200, 401]);
    expect((await lab.rest('GET /tools', undefined, lasting)).error.code).toBe('unauthenticated');
    await expect.poll(() => echoWith(brief)).toBe(401);
    await lab.rest(`DELETE /tokens/${parent.id}`);
    expect(await echoWith(lasting)).toBe(401);
  });
});

it('rotates the signing key without a failed call', async () => {
  const buy = async () => (await lab.rest('POST /tokens/exchange', { tools: ['probe__echo'] })).token;
  const before = await buy();
  let rotating = true;
  const outcomes = new Set();
  const clients = Array.from({ length: 8 }, async () => {
    for (let calls = 0; rotating && calls < 5000; calls++)
      outcomes.add((await lab.call('probe__echo')).error?.message ?? 'ok');
  });
  let kid;
  for (let rotation = 0; rotation < 5; rotation++) ({ kid } = await lab.rest('POST /signing-keys'));
  rotating = false;
  await Promise.all(clients);
  expect([...outcomes]).toEqual(['ok']);
  expect(decodeProtectedHeader(await buy()).kid).toBe(kid);
  expect(await echoWith(before)).toBe(200);

  await lab.postgres.query("UPDATE signing_keys SET retired_at = retired_at - interval '1 hour'");
  await expect
    .poll(async () =>
      (await (await fetch(`${lab.url}/.well-known/jwks.json`)).json()).keys.map((key) => key.kid),
    )
    .toEqual([kid]);
});

it('a token with a rate shares it with the tokens that it makes', async () => {
  const parent = await lab.service('slow-family', { rate: 1 });
  const children = [];
  for (const name of ['a', 'b', 'c']) children.push((await lab.rest('POST /tokens', { name }, parent)).token);
  const startedAt = Date.now();
  const answers = await Promise.all(
    children.flatMap((child) => Array.from({ length: 5 }, () => lab.rest('GET /status', undefined, child))),
  );
  expect(answers.filter(({ error }) => !error).length).toBeLessThanOrEqual(
    5 + (Date.now() - startedAt) / 1000,
  );
});

it('removing a user revokes the tokens that theirs made for others', async () => {
  const leaver = await lab.service('leaver', { admin: true }, 'admin');
  await lab.service('stayer');
  const { token } = await lab.rest('POST /tokens', { name: 'x', user: 'stayer' }, leaver);
  expect((await lab.rest('GET /status', undefined, token)).user).toBe('stayer');
  await lab.rest('DELETE /users/leaver');
  expect((await lab.rest('GET /status', undefined, token)).error.code).toBe('unauthenticated');
});
