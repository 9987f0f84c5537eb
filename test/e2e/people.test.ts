import { beforeAll, describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PASSWORD } from '../support/lab.ts';
import { postMcp, toolCall } from '../support/mcp-clients.ts';

const scratch = fileScratch();
let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start(scratch);
});

const json = async (...args: Parameters<Lab['cli']>) =>
  JSON.parse((await lab.cli([...args[0], '--json'], args[1], args[2])).stdout);
const whoIs = (credential: string) => lab.rest('GET /status', undefined, credential);

describe('an invitation', () => {
  it('leads from the command line to a password and a first token, once', async () => {
    const { stdout } = await lab.cli(['user', 'add', 'Invited', '--role', 'viewer']);
    const accept = /benchgate (user accept \S+)/.exec(stdout)[1].split(' ');
    expect((await lab.cli(accept, '', 'short\n')).stderr).toMatch(/at least 12/);
    const { token } = await json(accept, '', `${PASSWORD}\r\n`);
    expect(await whoIs(token)).toMatchObject({ user: 'invited', role: 'viewer' });
    expect((await lab.cli(accept, '', PASSWORD)).stderr).toMatch(/unknown, used or expired/);
    expect(await json(['token', 'list', '--sign-in', 'INVITED'], '', PASSWORD)).toMatchObject([
      { name: 'first' },
    ]);
  });

  it('made by a token gives no more than the token has, until a signed-in admin vouches', async () => {
    const { invitation } = await lab.rest('POST /users', { user: 'puppet', role: 'admin' });
    const session = await lab.signIn('/invitation', { invitation, password: PASSWORD });
    const escalate = async () => [
      (await lab.rest('POST /tokens', { name: 'x', danger: 'allow' }, session)).error?.code,
      (await lab.rest(`POST /confirmations/${crypto.randomUUID()}/accept`, {}, session)).error.code,
    ];
    expect(await escalate()).toEqual(['forbidden', 'forbidden']);
    expect((await lab.rest('POST /users/puppet/vouch', {}, session)).error.code).toBe('forbidden');
    await lab.rest('POST /users/puppet/vouch', {}, await lab.adminSession());
    expect(await escalate()).toEqual([undefined, 'not_found']);
    await lab.rest('DELETE /users/puppet');
  });

  it('made by a token ends with the token, and makes no admin before the vouching', async () => {
    const { id, token } = await lab.rest('POST /tokens', { name: 'brief', admin: true, expires: '1h' });
    const invite = (user: string) => lab.rest('POST /users', { user, role: 'admin' }, token);
    const [used, unused] = [await invite('early'), await invite('late')];
    expect(Date.parse(unused.expiresAt) - Date.now()).toBeLessThan(3_600_000);
    const session = await lab.signIn('/invitation', { invitation: used.invitation, password: PASSWORD });
    await lab.rest(`DELETE /tokens/${id}`);
    await expect(
      lab.signIn('/invitation', { invitation: unused.invitation, password: PASSWORD }),
    ).rejects.toThrow(/unknown, used or expired/);
    expect((await lab.rest('POST /tokens', { name: 'x', admin: true }, session)).error.code).toBe(
      'forbidden',
    );
    expect((await lab.rest('PATCH /users/admin', { disabled: true })).error.code).toBe('conflict');
    for (const user of ['early', 'late']) await lab.rest(`DELETE /users/${user}`);
  });

  it("resets a password only at a signed-in admin's word, and then ends the old sessions", async () => {
    const { session } = await lab.person('forgetful');
    expect((await lab.rest('POST /users/forgetful/invitation')).error.code).toBe('forbidden');
    const { invitation } = await lab.rest('POST /users/forgetful/invitation', {}, await lab.adminSession());
    await lab.signIn('/invitation', { invitation, password: 'another long password' });
    expect((await whoIs(session)).error.code).toBe('unauthenticated');
    await expect(lab.signIn('/session', { user: 'forgetful', password: PASSWORD })).rejects.toThrow(/wrong/);
  });
});

describe('a session', () => {
  it('is an HttpOnly cookie, useless as a bearer token, on /mcp, or from another origin', async () => {
    await lab.person('browser');
    const init = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ user: 'browser', password: PASSWORD }),
    };
    const [setCookie] = (await fetch(`${lab.url}/api/v1/session`, init)).headers.getSetCookie();
    expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
    const cookie = setCookie.split(';')[0];
    expect((await whoIs(cookie)).user).toBe('browser');
    expect((await whoIs(cookie.split('=')[1])).error.code).toBe('unauthenticated');
    expect((await whoIs(`benchgate_session=${lab.tokens.admin}`)).error.code).toBe('unauthenticated');
    expect((await postMcp(lab, toolCall(1, 'get_status'), { authorization: '', cookie })).status).toBe(401);
    expect(
      (
        await fetch(`${lab.url}/api/v1/tokens`, {
          ...init,
          headers: { cookie, origin: 'http://127.0.0.1:1' },
        })
      ).status,
    ).toBe(403);
    await lab.rest('DELETE /session', undefined, cookie);
    expect((await whoIs(cookie)).error.code).toBe('unauthenticated');
  });

  it('follows a change of password', async () => {
    await lab.person('careful');
    expect(
      (await lab.cli(['user', 'password', 'careful'], '', `${PASSWORD}\na new long password\n`)).code,
    ).toBe(0);
    await expect(
      lab.signIn('/session', { user: 'careful', password: 'a new long password' }),
    ).resolves.toMatch(/=bgs_/);
  });
});

describe('a user', () => {
  it('who is disabled can neither sign in nor use a token, until enabled', async () => {
    const { token, session } = await lab.person('paused');
    await lab.cli(['user', 'disable', 'paused']);
    expect((await whoIs(token)).error.message).toMatch(/disabled/);
    await expect(lab.signIn('/session', { user: 'paused', password: PASSWORD })).rejects.toThrow(/disabled/);
    await lab.cli(['user', 'enable', 'paused']);
    expect([(await whoIs(token)).user, (await whoIs(session)).error.code]).toEqual([
      'paused',
      'unauthenticated',
    ]);
  });

  it('who was removed keeps their name', async () => {
    const token = await lab.service('leaver');
    await lab.cli(['user', 'remove', 'leaver']);
    expect((await whoIs(token)).error.code).toBe('unauthenticated');
    expect((await lab.cli(['user', 'add', 'leaver'])).stderr).toMatch(/^conflict: .*removed user/);
  });

  it('who is the last admin able to sign in cannot be removed, disabled or demoted', async () => {
    await lab.service('robot', {}, 'admin');
    await lab.rest('POST /users', { user: 'never-came', role: 'admin' });
    for (const args of [
      ['remove', 'admin'],
      ['disable', 'admin'],
      ['set', 'admin', '--role', 'viewer'],
    ]) {
      expect((await lab.cli(['user', ...args])).stderr).toMatch(/^conflict: .*last admin/);
    }
  });

  it('is throttled after ten wrong passwords, even sent at once, and recovered from the shell', async () => {
    await lab.person('target', 'admin');
    const guess = (password: string) =>
      lab.signIn('/session', { user: 'target', password }).catch((error) => error.message);
    const answers = await Promise.all(Array.from({ length: 15 }, (_, n) => guess(`guess ${n}`)));
    expect(answers.filter((answer) => /wrong/.test(answer))).toHaveLength(10);
    expect(await guess(PASSWORD)).toMatch(/Too many failed sign-ins/);
    const { password, token } = await lab.recover('target');
    expect(await guess(password)).toMatch(/=bgs_/);
    expect((await lab.rest('GET /users', undefined, token)).users).toContainEqual(
      expect.objectContaining({ name: 'target', state: 'active' }),
    );
  });
});

it('records sign-ins and changes, and keeps every secret out of the history, the database and the log', async () => {
  const mistyped = 'my password in the name field';
  await lab.signIn('/session', { user: mistyped, password: mistyped }).catch(() => undefined);
  await lab.cli(['token', 'revoke', lab.tokens.admin]);
  await lab.cli(['bench', 'add', 'lab-1']);
  await lab.call('get_status', { bench: (await lab.rest('POST /tokens/exchange', { tools: ['x'] })).token });

  expect(await lab.history()).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        tool: 'sign_in',
        user: 'browser',
        outcome: 'ok',
        arguments: { address: '127.0.0.1' },
      }),
      expect.objectContaining({ tool: 'sign_in', user: 'target', outcome: 'unauthenticated' }),
      expect.objectContaining({
        tool: 'update_user',
        user: 'admin',
        via: 'cli',
        arguments: { user: 'paused', disabled: true },
      }),
      expect.objectContaining({ tool: 'authenticate', user: 'leaver', outcome: 'unauthenticated' }),
      expect.objectContaining({ tool: 'seed_users', via: 'shell' }),
    ]),
  );
  const tables = await lab.postgres.query(
    "SELECT query_to_xml('TABLE ' || tablename, false, false, '') FROM pg_tables WHERE schemaname = 'public' AND tablename NOT IN ('secrets', 'signing_keys')",
  );
  const everything = JSON.stringify(tables) + lab.gateway.stderr;
  expect(everything).toContain('[secret]');
  expect(everything).not.toMatch(
    new RegExp(`\\bbg[a-z]?_[\\w-]{43}|eyJ[\\w-]+\\.eyJ|long password|${PASSWORD}|${mistyped}`),
  );
});
