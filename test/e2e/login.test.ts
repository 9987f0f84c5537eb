import { readFileSync, statSync } from 'node:fs';
import { Client as ClientV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Agent, setGlobalDispatcher } from 'undici';
import { beforeAll, expect, it } from 'vitest';
import { CLIENT_CONFIGS } from '#contracts/client-configs';
import { run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PASSWORD, PROBE, type TestBench } from '../support/lab.ts';
import { toolCall } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
const env = { XDG_CONFIG_HOME: scratch.folder() };
let lab: Lab;
let bench: TestBench;
let token: string;
let fingerprint: string;

beforeAll(async () => {
  lab = await Lab.start(scratch, { flags: ['--tls'] });
  setGlobalDispatcher(new Agent({ connect: { ca: readFileSync((await lab.gateway.ready()).caFile) } }));
  bench = await lab.addBench('lab-1', [PROBE]);
  ({ token } = await lab.person('owner'));
  fingerprint = (await lab.rest('GET /me')).caFingerprint;
  await run(['login', lab.url, '--password', 'owner', '--fingerprint', fingerprint], env, PASSWORD);
});

it("logs in without a browser, and trusts the gateway's CA only by its fingerprint", async () => {
  const fresh = { XDG_CONFIG_HOME: scratch.folder() };
  const login = (...flags: string[]) =>
    run(['login', `${new URL(lab.url).host}/mcp`, '--token', ...flags], fresh, `${token}\r\n`);
  expect(await login()).toMatchObject({ code: 1, stderr: expect.stringContaining(fingerprint) });
  expect(await login('--fingerprint', '0'.repeat(64))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/another fingerprint/),
  });
  expect((await login('--fingerprint', fingerprint.toUpperCase().match(/../g).join(':'))).stdout).toContain(
    'as owner',
  );
  expect((await login()).code).toBe(0);
  expect(statSync(`${fresh.XDG_CONFIG_HOME}/benchgate/login.json`).mode & 0o77).toBe(0);
  expect((await run(['call', 'probe__echo', '{"a":1}', '--json'], fresh)).stdout).toBe('{"a":1}\n');
  const elsewhere = { ...fresh, BENCHGATE_URL: lab.url.replace('127.0.0.1', 'localhost') };
  expect((await run(['tools'], elsewhere)).stderr).toMatch(/^unauthenticated: Run "benchgate login/);
});

it("prints each client's configuration with a working token of its own, and how to trust the CA", async () => {
  for (const client of Object.keys(CLIENT_CONFIGS)) {
    const { stdout, stderr } = await run(['connect', client, '--read-only'], env);
    expect(stderr).toMatch(/connection works[^]*NODE_EXTRA_CA_CERTS=\S+ca.pem/);
    expect(await lab.codeOf('probe__mark', { n: 0 }, /bg_[\w-]+/.exec(stdout)[0])).toBe('forbidden');
  }
  expect(JSON.parse((await run(['connect', 'cursor', '--oauth'], env)).stdout)).toEqual({
    mcpServers: { lab: { url: `${lab.url}/mcp` } },
  });
  expect((await run(['connect', 'emacs'], env)).stderr).toMatch(/one of these clients: claude-code/);
});

it('says which token a new login leaves working, and needs none to connect by OAuth', async () => {
  const fresh = { XDG_CONFIG_HOME: scratch.folder() };
  const login = (...flags: string[]) =>
    run(['login', lab.url, '--fingerprint', fingerprint, ...flags], fresh, PASSWORD);
  expect((await login('--admin')).stderr).toMatch(/--admin goes with --password/);
  await login('--password', 'owner');
  const [, earlier] = /token revoke (\S+) --sign-in/.exec((await login('--password', 'owner')).stderr);
  expect((await run(['token', 'revoke', earlier, '--sign-in', 'owner'], fresh, PASSWORD)).code).toBe(0);
  const stranger = {
    XDG_CONFIG_HOME: scratch.folder(),
    BENCHGATE_URL: lab.url,
    NODE_EXTRA_CA_CERTS: (await lab.gateway.ready()).caFile,
  };
  expect((await run(['connect', 'vscode', '--oauth'], stranger)).stdout).toContain(`${lab.url}/mcp`);
});

it("the bridge answers what was piped in before it exits, and passes on the gateway's refusal", async () => {
  const piped = `${JSON.stringify(toolCall(7, 'probe__mark', { n: 1, ms: 200 }))}\n`;
  expect(JSON.parse((await run(['stdio'], env, piped)).stdout)).toMatchObject({
    id: 7,
    result: { content: expect.arrayContaining([{ type: 'text', text: '1' }]) },
  });
  expect(
    JSON.parse((await run(['stdio'], { ...env, BENCHGATE_TOKEN: 'bg_unknown' }, piped)).stdout),
  ).toMatchObject({
    id: 7,
    error: { message: expect.stringMatching(/^unauthenticated: This gateway does not know/) },
  });
});

it.each([
  { era: '2025-11-25', Client: ClientV1, Stdio: StdioV1, options: {}, n: 10 },
  {
    era: '2026-07-28',
    Client: ClientV2,
    Stdio: StdioV2,
    options: { versionNegotiation: { mode: { pin: '2026-07-28' } } },
    n: 20,
  },
])(
  'P3: the bridge carries calls, progress and cancels in $era, and repeats nothing',
  async ({ Client, Stdio, options, n }: any) => {
    const client = new Client({ name: 'desktop', version: '1' }, options);
    await client.connect(
      new Stdio(JSON.parse((await run(['connect', 'claude-desktop'], env)).stdout).mcpServers.lab),
    );
    scratch.defer(() => client.close());
    const call = (name: string, args: object, more = {}) =>
      client.callTool({ name, arguments: args }, ...(Client === ClientV1 ? [undefined, more] : [more]));
    const progress = [];
    expect(
      (await call('probe__count', { to: 3 }, { onprogress: (each) => progress.push(each) })).content[0].text,
    ).toBe('3');
    expect(progress.length).toBeGreaterThan(0);

    const busy = call('probe__mark', { n, ms: 1500 });
    await until('the first call', () => bench.marks().includes(n));
    const cancel = new AbortController();
    const queued = call('probe__mark', { n: n + 1 }, { signal: cancel.signal }).catch(() => undefined);
    await until('the second', async () => (await lab.history(1))[0].arguments.n === n + 1);
    cancel.abort();
    await Promise.all([busy, queued]);

    const cutOff = call('probe__mark', { n: n + 2, ms: 500 }).catch(String);
    await until('the third', () => bench.marks().includes(n + 2));
    await lab.gateway.stop('SIGKILL');
    expect(await cutOff).toMatch(/outcome_unknown/);
    await expect(call('probe__mark', { n: n + 3 })).rejects.toThrow(/Nothing was run/);
    await lab.startGateway();
    await bench.reaches('online');
    await call('probe__mark', { n: n + 4 });
    expect(bench.marks().filter((mark) => mark >= n)).toEqual([n, n + 2, n + 4]);
  },
);
