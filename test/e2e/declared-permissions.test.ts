import { subscribe } from 'node:diagnostics_channel';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import {
  ReplicaServiceClient,
  ReplicaServiceService,
} from '#contracts/generated/benchgate/replica/v1/replica';
import { decodeJoinToken } from '#contracts/join-token';
import {
  AnnounceRequest,
  AppendRequest,
  EdgeServiceClient,
  EdgeServiceService,
  EnrolRequest,
  LinkRequest,
  TransferServiceClient,
  TransferServiceService,
} from '#contracts/link';
import { dial } from '#contracts/dial';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { headersFor } from '../support/lab.ts';
import { Postgres } from '../support/postgres.ts';

const scratch = fileScratch();
const routes: { method: string; url: string; permission?: string }[] = [];
const credentials: Record<string, string> = {};
let url: string;

// In this process, so that the walk sees Fastify's own table of routes.
beforeAll(async () => {
  subscribe('fastify.initialization', ({ fastify }: any) =>
    fastify.addHook(
      'onRoute',
      (route) => void routes.push({ ...route, permission: route.config?.permission }),
    ),
  );
  vi.stubEnv('DATABASE_URL', (await Postgres.start(scratch)).url);
  vi.stubEnv('BENCHGATE_LOG_LEVEL', 'silent');
  const { startGateway } = await import('../../apps/gateway/src/start.ts');
  const gateway = await startGateway({ dataDir: scratch.folder(), port: 0 });
  scratch.defer(() => gateway.close());
  url = gateway.url;
  const [plain, admin] = [
    { admin: false, danger: 'allow' },
    { admin: true, danger: 'allow' },
  ];
  const { tokens, passwords } = await gateway.local.seedUsers(
    [
      { user: 'admin', role: 'admin', tokens: { admin, unscoped: plain } },
      { user: 'viewer', role: 'viewer', tokens: { viewer: plain } },
      { user: 'engineer', role: 'engineer', tokens: { engineer: admin } },
    ],
    { onlyIfNew: true },
  );
  const signIn = await request('POST', '/api/v1/session', undefined, {
    user: 'engineer',
    password: passwords.engineer,
  });
  Object.assign(credentials, tokens, { session: signIn.headers.getSetCookie()[0].split(';')[0] });
});

function request(method: string, path: string, credential?: string, body?: object): Promise<Response> {
  const headers = { ...(credential && headersFor(credential)), 'content-type': 'application/json' };
  return fetch(url + path.replace(/:\w+/g, 'x'), { method, headers, body: body && JSON.stringify(body) });
}

const REFUSED: Record<string, string[]> = {
  user: [],
  writer: ['viewer'],
  admin: ['unscoped', 'engineer', 'session'],
  'signed-in': ['admin'],
  person: ['admin'],
  'admin-person': ['admin', 'session'],
};

describe('every route', () => {
  it('declares a permission, and few are public', () => {
    expect(routes.length).toBeGreaterThan(40);
    expect(routes.filter(({ permission }) => permission !== 'public' && !REFUSED[permission])).toEqual([]);
    const open = routes.filter(({ permission, method }) => permission === 'public' && method !== 'HEAD');
    expect(open.map((route) => `${route.method} ${route.url}`).sort()).toEqual([
      'GET /*',
      'GET /.well-known/jwks.json',
      'GET /.well-known/oauth-authorization-server',
      'GET /.well-known/oauth-protected-resource',
      'GET /.well-known/oauth-protected-resource/mcp',
      'GET /.well-known/openid-configuration',
      'GET /api/v1/openapi.json',
      'GET /assets/:file',
      'GET /ca.pem',
      'GET /healthz',
      'GET /readyz',
      'GET /sso/callback',
      'GET /sso/start',
      'GET,POST /oauth/*',
      'POST /api/v1/invitation',
      'POST /api/v1/session',
    ]);
  });

  it('enforces what it declares', async () => {
    for (const { method, url: path, permission } of routes.filter((route) => route.permission !== 'public')) {
      const statuses = [];
      for (const name of ['nobody', ...REFUSED[permission]])
        statuses.push((await request(method, path, credentials[name])).status);
      expect([method, path, statuses]).toEqual([method, path, [401, ...REFUSED[permission].map(() => 403)]]);
    }
  });

  it('under /api/v1 is in the OpenAPI document with that permission', async () => {
    const { paths } = await (await request('GET', '/api/v1/openapi.json')).json();
    const documented = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(
        ([method, described]) =>
          `${method.toUpperCase()} ${path.replace(/{(\w+)}/g, ':$1')} ${described['x-permission']}`,
      ),
    );
    const served = routes.filter(
      (route) => route.url.startsWith('/api/') && route.method !== 'HEAD' && !route.url.endsWith('.json'),
    );
    expect(documented.sort()).toEqual(
      served.map((route) => `${route.method} ${route.url} ${route.permission}`).sort(),
    );
  });
});

it('every built-in tool is an operation with a declared permission', async () => {
  const { paths } = await (await request('GET', '/api/v1/openapi.json')).json();
  const permissions = new Map(
    Object.values(paths).flatMap((methods) =>
      Object.values(methods).map((one) => [one.operationId, one['x-permission']]),
    ),
  );
  const { tools } = await (await request('GET', '/api/v1/tools', credentials.admin)).json();
  expect(tools.length).toBeGreaterThan(0);
  expect(tools.filter(({ name }) => !REFUSED[permissions.get(name)])).toEqual([]);
});

it('every RPC says what it needs, and refuses a stranger', async () => {
  const proto = ['edge/v1/edge', 'replica/v1/replica']
    .map((name) => readFileSync(`${ROOT}proto/benchgate/${name}.proto`, 'utf8'))
    .join('');
  const { joinToken } = await (
    await request('POST', '/api/v1/benches', credentials.admin, { bench: 'any' })
  ).json();
  const client = dial(decodeJoinToken(joinToken), EdgeServiceClient);
  const transfers = dial(decodeJoinToken(joinToken), TransferServiceClient);
  const replica = dial(decodeJoinToken(joinToken), ReplicaServiceClient);
  const asStranger = {
    meet: (done) => replica.meet().on('error', done).resume(),
    enrol: (done) => client.enrol(EnrolRequest.create({ benchName: 'any' }), done),
    announce: (done) => transfers.announce(AnnounceRequest.create(), done),
    append: (done) => transfers.append(AppendRequest.create(), done),
    upload: (done) => transfers.upload(done).end(),
    download: (done) => transfers.download({ sha256: '' }).on('error', done).resume(),
    link: (done) =>
      client
        .link()
        .on('error', done)
        .resume()
        .write(LinkRequest.create({ hello: { maxProtocol: 1 } })),
  };
  const rpcs = Object.entries({ ...EdgeServiceService, ...TransferServiceService, ...ReplicaServiceService });
  expect(rpcs).toHaveLength(proto.match(/^ +rpc /gm).length);
  for (const [name, { path }] of rpcs) {
    expect(proto).toMatch(new RegExp(`// Needs: .+\\n +rpc ${path.split('/').at(-1)}\\(`));
    expect((await new Promise<any>(asStranger[name])).details).toMatch(
      /unknown here|does not know this key|no replica of this/,
    );
  }
  client.close();
  transfers.close();
  replica.close();
});
