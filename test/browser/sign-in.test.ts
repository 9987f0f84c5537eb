import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import {
  Client as ClientV2,
  StreamableHTTPClientTransport as TransportV2,
} from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { decodeJwt } from 'jose';
import { Provider } from 'oidc-provider';
import type { Browser, Page } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { ALWAYS, CertificateAuthority } from '../../apps/gateway/src/identity/certificate-authority.ts';
import { barriersOn, launchBrowser, visit } from '../support/browser.ts';
import { Command, run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PASSWORD, PROBE } from '../support/lab.ts';
import { postMcp, toolCall } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
let lab: Lab;
let browser: Browser;
let session: string;
let callback: string;
const documents = { allowed: '', other: '', fetched: [] as string[] };
/** Whom the identity provider signs in next. */
let employee: { sub: string; [claim: string]: unknown };

async function listen(server): Promise<string> {
  scratch.defer(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

beforeAll(async () => {
  const authority = await CertificateAuthority.open({ keep: (_, make) => make() } as any);
  const caFile = join(scratch.folder(), 'ca.pem');
  writeFileSync(caFile, authority.certificate);
  for (const name of ['allowed', 'other']) {
    const server = createTlsServer(
      await authority.issue(['127.0.0.1'], ALWAYS),
      ({ headers, url }, response) => {
        documents.fetched.push(name + url);
        const described = {
          client_id: `https://${headers.host}${url}`,
          client_name: 'Described',
          redirect_uris: ['http://localhost/callback'],
          token_endpoint_auth_method: 'private_key_jwt',
          token_endpoint_auth_methods_supported: ['none', 'private_key_jwt'],
        };
        response
          .writeHead(url === '/moved' ? 302 : 200, {
            'content-type': 'application/json',
            location: '/client',
          })
          .end(JSON.stringify(described));
      },
    );
    documents[name] = await listen(server);
  }
  callback = `http://${await listen(createServer((_, response) => response.end('back')))}/callback`;
  const providerServer = createServer();
  const issuer = `http://${await listen(providerServer)}`.replace('127.0.0.1', 'localhost');
  const env = {
    NODE_EXTRA_CA_CERTS: caFile,
    BENCHGATE_OAUTH_CLIENT_HOSTS: documents.allowed,
    BENCHGATE_OIDC_ISSUER: issuer,
    BENCHGATE_OIDC_CLIENT_ID: 'gateway',
    BENCHGATE_OIDC_CLIENT_SECRET: 'its secret',
    BENCHGATE_OIDC_ROLES: 'cn=leads,ou=lab=admin, hardware=engineer',
  };
  lab = await Lab.start(scratch, { env });
  const provider = new Provider(issuer, {
    clients: [
      { client_id: 'gateway', client_secret: 'its secret', redirect_uris: [`${lab.url}/sso/callback`] },
    ],
    claims: { profile: ['preferred_username', 'groups'], email: ['email'] },
    ttl: { Interaction: 60, Grant: 60, Session: 60, AccessToken: 60, IdToken: 60 },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, accountId) => ({ accountId, claims: () => employee }),
  });
  providerServer.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return provider.callback()(request, response);
    const grant = new provider.Grant({ accountId: employee.sub, clientId: 'gateway' });
    grant.addOIDCScope('openid profile email');
    await provider.interactionFinished(request, response, {
      login: { accountId: employee.sub },
      consent: { grantId: await grant.save() },
    });
  });
  await lab.addBench('lab-1', [PROBE]);
  ({ session } = await lab.person('owner'));
  browser = await launchBrowser(scratch);
});

const open = async (url: string, cookie?: string) => (await visit(browser, lab, url, cookie)).page;
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const statusWith = async (token: string) =>
  (await postMcp(lab, toolCall(1, 'list_benches'), { authorization: `Bearer ${token}` })).status;

async function answer(page: Page, button = 'Allow'): Promise<URLSearchParams> {
  await press(page, button);
  await page.waitForURL(/\/callback\?/);
  return new URL(page.url()).searchParams;
}

async function post(path: string, body: object): Promise<any> {
  const asJson = { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`${lab.url}/oauth/${path}`, {
    method: 'POST',
    ...(path === 'register' ? asJson : { body: new URLSearchParams(body as any) }),
  });
  return JSON.parse((await response.text()) || '{}');
}

/** A client without an SDK. */
function handMade(client_id: string, more = {}) {
  const code_verifier = randomBytes(32).toString('base64url');
  const request = {
    client_id,
    response_type: 'code',
    redirect_uri: callback,
    code_challenge: hash('sha256', code_verifier, 'base64url'),
    code_challenge_method: 'S256',
    ...more,
  };
  return {
    url: `${lab.url}/oauth/authorize?${new URLSearchParams(Object.entries(request).filter(([, value]) => value))}`,
    redeem: (code: string, changes = {}) =>
      post('token', {
        grant_type: 'authorization_code',
        client_id,
        code,
        code_verifier,
        redirect_uri: request.redirect_uri,
        ...changes,
      }),
    refresh: (refresh_token: string, changes = {}) =>
      post('token', { grant_type: 'refresh_token', client_id, refresh_token, ...changes }),
  };
}
const passLeeway = () => lab.postgres.query("UPDATE oauth_records SET used_at = used_at - interval '31 s'");
const register = async (more = {}) => post('register', { redirect_uris: [callback], ...more });
async function signedInClient() {
  const { client_id } = await register();
  const client = handMade(client_id);
  return {
    ...client,
    client_id,
    tokens: await client.redeem((await answer(await open(client.url, session))).get('code')),
  };
}

it.each([
  { sdk: 'sdk-1', Client: ClientV1, Transport: TransportV1, options: {}, host: 'localhost' },
  {
    sdk: 'sdk-2',
    Client: ClientV2,
    Transport: TransportV2,
    options: { versionNegotiation: { mode: { pin: '2026-07-28' } } },
    host: '127.0.0.1',
  },
])(
  '$sdk signs in from the URL alone, within what was consented to, until it is revoked',
  async ({ sdk, Client, Transport, options, host }: any) => {
    const kept: any = {};
    const authProvider = {
      redirectUrl: callback,
      clientMetadata: {
        client_name: sdk,
        redirect_uris: [callback],
        grant_types: ['authorization_code', 'refresh_token'],
        token_endpoint_auth_method: 'none',
      },
      redirectToAuthorization: (url: URL) => void (kept.url = url.href),
      ...Object.fromEntries(
        ['clientInformation', 'tokens', 'codeVerifier', 'discoveryState'].flatMap((name) => [
          [name, () => kept[name]],
          [`save${name[0].toUpperCase()}${name.slice(1)}`, (value) => void (kept[name] = value)],
        ]),
      ),
    };
    const transport = () =>
      new Transport(new URL(lab.mcpUrl.href.replace('127.0.0.1', host)), { authProvider });
    const first = transport();
    await expect(new Client({ name: sdk, version: '1' }, options).connect(first)).rejects.toThrow();
    const page = await open(kept.url);
    await page.getByLabel('Name').fill('owner');
    await page.getByLabel(/^Password/).fill(PASSWORD);
    await press(page, 'Sign in');
    await page.getByText(`A program on this computer (${new URL(callback).host})`).waitFor();
    expect(await barriersOn(page)).toEqual([]);
    await page.getByLabel('Only these tools').fill('probe__echo, probe__erase');
    await page.getByLabel('Dangerous tools').selectOption('deny');
    const returned = await answer(page);
    await first.finishAuth(returned.get('code'), returned.get('iss'));

    const client = new Client({ name: sdk, version: '1' }, options);
    await client.connect(transport());
    scratch.defer(() => client.close());
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect([names.filter((name) => name.startsWith('probe')), names.includes('list_benches')]).toEqual([
      ['probe__echo'],
      true,
    ]);
    const issued = kept.tokens;
    const { iat, exp, ...claims } = decodeJwt(issued.access_token);
    expect([exp - iat, claims]).toMatchObject([900, { iss: lab.url, aud: lab.mcpUrl.href, sub: 'owner' }]);
    expect((await lab.rest('GET /tokens', undefined, issued.access_token)).error.code).toBe(
      'unauthenticated',
    );

    await lab.rest('POST /signing-keys');
    kept.tokens = { ...issued, access_token: 'run-out' };
    const [{ _meta }] = await Promise.all(
      [1, 2, 3].map(() => client.callTool({ name: 'probe__echo', arguments: {} })),
    );
    expect(kept.tokens.refresh_token).not.toBe(issued.refresh_token);
    const token = (await lab.rest('GET /tokens', undefined, session)).tokens.find(({ name }) => name === sdk);
    expect((await lab.rest(`GET /audit?id=${_meta.callId}`)).entries).toMatchObject([
      { user: 'owner', token: token.id, outcome: 'ok' },
    ]);
    await lab.rest(`DELETE /tokens/${token.id}`, undefined, session);
    expect(await statusWith(kept.tokens.access_token)).toBe(401);
    expect((await handMade(token.client).refresh(kept.tokens.refresh_token)).error).toBe('invalid_grant');
  },
);

describe('OAuth', () => {
  it('ends a connection whose refresh token is used twice, or that signs out; and it survives a restart', async () => {
    const [stolen, leaving] = [await signedInClient(), await signedInClient()];
    await lab.gateway.stop('SIGKILL');
    await lab.startGateway();
    const renewed = await stolen.refresh(stolen.tokens.refresh_token);
    expect([await statusWith(renewed.access_token), await statusWith(leaving.tokens.access_token)]).toEqual([
      200, 200,
    ]);
    expect(JSON.stringify(await lab.postgres.query('SELECT * FROM oauth_records'))).not.toContain(
      renewed.refresh_token,
    );
    await passLeeway();
    expect((await stolen.refresh(stolen.tokens.refresh_token)).error).toBe('invalid_grant');
    await post('revoke', { client_id: leaving.client_id, token: leaving.tokens.refresh_token });
    expect([await statusWith(renewed.access_token), await statusWith(leaving.tokens.access_token)]).toEqual([
      401, 401,
    ]);
  });

  it('lets refreshes side by side succeed, and goes on from whichever is used next', async () => {
    const { refresh, tokens } = await signedInClient();
    const [kept, dropped] = await Promise.all([1, 2].map(() => refresh(tokens.refresh_token)));
    await passLeeway();
    const next = await refresh(kept.refresh_token);
    expect(await statusWith(next.access_token)).toBe(200);
    await passLeeway();
    expect((await refresh(dropped.refresh_token)).error).toBe('invalid_grant');
    expect(await statusWith(next.access_token)).toBe(401);
  });

  it('signs two clients in at once in one browser, whatever scope they ask for', async () => {
    const scope = 'openid profile unheard-of';
    const registered = await register({ redirect_uris: ['other://callback', callback] });
    expect(registered).not.toHaveProperty('client_secret');
    const [one, other] = [1, 2].map(() => handMade(registered.client_id, { scope }));
    const first = await open(one.url, session);
    const second = await first.context().newPage();
    await second.goto(other.url);
    for (const [client, page] of [
      [one, first],
      [other, second],
    ] as const) {
      const { refresh_token } = await client.redeem((await answer(page)).get('code'));
      expect(await statusWith((await client.refresh(refresh_token, { scope })).access_token)).toBe(200);
    }
  });

  it('P9: takes a Stop with Postgres down, and has the client keep its refresh token', async () => {
    const { refresh, tokens } = await signedInClient();
    await lab.postgres.stop();
    const stop = await postMcp(lab, toolCall(1, 'stop_bench', { bench: 'lab-1' }), {
      authorization: `Bearer ${tokens.access_token}`,
    });
    const refused = await refresh(tokens.refresh_token);
    await lab.postgres.resume();
    expect([stop.status, refused.error]).toEqual([200, 'temporarily_unavailable']);
    await until('a refresh', async () => (await refresh(tokens.refresh_token)).access_token);
  });

  it.each([
    [
      'Claude Code',
      ['http://localhost/callback', 'http://127.0.0.1/callback'],
      'http://localhost:51234/callback',
    ],
    ['VS Code', ['http://127.0.0.1:33418/', 'https://vscode.dev/redirect'], 'http://127.0.0.1:59656/'],
    [
      'Cursor',
      ['cursor://anysphere.cursor-mcp/oauth/callback'],
      'cursor://anysphere.cursor-mcp/oauth/callback',
    ],
    ['a web client', ['https://chat.example/callback'], 'https://chat.example/callback'],
  ])('takes the redirect of %s, and no other', async (_, redirect_uris, redirect_uri) => {
    const { client_id } = await register({
      redirect_uris,
      application_type: 'web',
      scope: 'unheard-of',
      logo_uri: 'x',
    });
    const nextFor = async (uri: string) =>
      (await fetch(handMade(client_id, { redirect_uri: uri }).url, { redirect: 'manual' })).headers.get(
        'location',
      );
    expect([await nextFor(redirect_uri), await nextFor(`${redirect_uri}x`)]).toEqual([
      expect.stringMatching(/^\/consent\//),
      null,
    ]);
  });

  it('refuses what is unsafe: odd redirects, no PKCE, another resource, a wrong verifier', async () => {
    for (const uri of ['javascript:alert(1)', 'http://lab.example/callback', 'other://callback'])
      expect((await register({ redirect_uris: [uri] })).error).toMatch(/^invalid_/);
    const { client_id } = await register();
    for (const [more, error] of [
      [{ code_challenge: '', code_challenge_method: '' }, 'invalid_request'],
      [{ code_challenge_method: 'plain' }, 'invalid_request'],
      [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
    ] as const) {
      const location = (await fetch(handMade(client_id, more).url, { redirect: 'manual' })).headers.get(
        'location',
      );
      expect(Object.fromEntries(new URL(location).searchParams)).toMatchObject({ error, iss: lab.url });
    }
    const client = handMade(client_id);
    const code = (await answer(await open(client.url, session))).get('code');
    expect((await client.redeem(code, { code_verifier: 'x'.repeat(43) })).error).toBe('invalid_grant');
    expect((await handMade('forgotten').refresh('any')).error).toBe('invalid_client');
  });

  it('takes consent only from a person, in the browser that asked, and passes on a refusal', async () => {
    const { url } = handMade((await register()).client_id);
    const link = (await fetch(url, { redirect: 'manual' })).headers.get('location');
    await (await open(link, session)).getByText('began in another browser').waitFor();
    expect((await lab.rest(`POST ${link.replace('consent', 'consents')}`, { name: 'x' })).error.code).toBe(
      'forbidden',
    );
    expect((await answer(await open(url, session), 'Refuse')).get('error')).toBe('access_denied');
  });

  it("fetches a client's own description, but from no private address unless told, and by no redirect", async () => {
    const more = { redirect_uri: callback.replace('127.0.0.1', 'localhost') };
    for (const id of [`https://${documents.other}/client`, `https://${documents.allowed}/moved`])
      expect(await (await fetch(handMade(id, more).url, { redirect: 'manual' })).text()).toMatch(
        /fetch failed/,
      );
    expect(new Set(documents.fetched)).toEqual(new Set(['allowed/moved']));
    const client = handMade(`https://${documents.allowed}/client`, more);
    const page = await open(client.url, session);
    await page.getByText(documents.allowed).waitFor();
    expect(await statusWith((await client.redeem((await answer(page)).get('code'))).access_token)).toBe(200);
  });
});

describe('single sign-on', () => {
  async function signOn(claims: typeof employee, path = '/scripts'): Promise<Page> {
    employee = claims;
    const page = await open(path);
    const arrived = page.waitForResponse(/\/sso\/callback/);
    await page.getByRole('link', { name: 'Use single sign-on' }).click();
    await arrived;
    return page;
  }
  const userNamed = async (name: string) =>
    (await lab.rest('GET /users')).users.find((user) => user.name === name);

  it('adds a user with the role of their groups, and keeps that in line at each sign-in', async () => {
    const first = await signOn({
      sub: '1',
      preferred_username: 'Stäff.One@lab.example',
      groups: ['hardware', 'cn=leads,ou=lab'],
    });
    await first.getByRole('heading', { name: 'Scripts' }).waitFor();
    expect(await userNamed('staff.one')).toMatchObject({
      role: 'admin',
      state: 'active',
      singleSignOn: true,
    });
    expect((await lab.rest('POST /users/staff.one/invitation')).error.code).toBe('conflict');
    await (
      await signOn({ sub: '1', preferred_username: 'renamed', groups: 'hardware' })
    )
      .getByRole('button', { name: 'staff.one' })
      .waitFor();
    expect((await userNamed('staff.one')).role).toBe('engineer');
    await (await signOn({ sub: '1', groups: ['sales'] })).getByText('None of your groups').waitFor();
    expect((await userNamed('staff.one')).state).toBe('disabled');
  });

  it('never hands over a user by name, until an admin links it', async () => {
    await lab.person('veteran');
    const claims = { sub: '2', preferred_username: 'veteran', groups: ['hardware'] };
    await (await signOn(claims)).getByText('benchgate user link veteran').waitFor();
    await lab.rest('POST /users/veteran/link', {}, await lab.adminSession());
    await (await signOn(claims)).getByRole('button', { name: 'veteran' }).waitFor();
    await expect(lab.signIn('/session', { user: 'veteran', password: PASSWORD })).rejects.toThrow(/wrong/);
    await (await signOn({ ...claims, sub: '3' })).getByText('is taken').waitFor();
  });

  it("leads on to a client's consent, and never to another site", async () => {
    const client = handMade((await register()).client_id);
    const page = await signOn({ sub: '4', email: 'four@lab.example', groups: ['hardware'] }, client.url);
    expect(decodeJwt((await client.redeem((await answer(page)).get('code'))).access_token).sub).toBe('four');
    await page.goto(`/sso/start?next=//${new URL(callback).host}/`);
    expect(page.url()).toBe(`${lab.url}/`);
    expect(await (await fetch(`${lab.url}/sso/callback?code=x&state=y`)).text()).toMatch(/another browser/);
  });
});

it('benchgate login goes through the browser, and its token serves later commands until logout', async () => {
  const env = { XDG_CONFIG_HOME: scratch.folder() };
  const login = new Command(['login', lab.url, '--no-launch'], env);
  const page = await open(
    await until('the address', () => /http\S+authorize\S+/.exec(login.stderr)?.[0]),
    await lab.adminSession(),
  );
  await page.getByLabel('Admin scope').check();
  await answer(page);
  expect([await login.exited, login.stdout]).toEqual([0, expect.stringContaining('as admin')]);
  expect((await run(['user', 'list'], env)).stdout).toContain('owner');
  await run(['logout'], env);
  expect(
    (await lab.rest('GET /tokens')).tokens.filter(({ name }) => name === 'benchgate command line'),
  ).toEqual([]);
});
