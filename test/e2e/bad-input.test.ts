import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { request } from 'undici';
import { beforeAll, describe, expect, it } from 'vitest';
import { run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE, type TestBench } from '../support/lab.ts';
import { postMcp, textOf, toolCall } from '../support/mcp-clients.ts';

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
beforeAll(async () => {
  lab = await Lab.start(scratch);
  bench = await lab.addBench('lab-1', [PROBE]);
});

const echo = toolCall(1, 'probe__echo');

describe('a request', () => {
  it.each([
    ['broken JSON', '{"jsonrpc":', {}, 400, -32700, /^invalid_json: /],
    ['bytes that are not UTF-8', Buffer.from('"\xff"', 'latin1'), {}, 400, -32700, /^invalid_json: /],
    ['a 64-bit number', '[9007199254740993]', {}, 400, -32700, /9007199254740993 cannot be held exactly/],
    ['an endless number', '[1e999]', {}, 400, -32700, /1e999 cannot be held exactly/],
    ['no body', '', {}, 400, -32600, /not a valid JSON-RPC/],
    ['deep nesting', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, {}, 400, -32600, /nests deeper than 64/],
    [
      'an oversized body',
      toolCall(1, 'probe__echo', { text: 'x'.repeat(1_100_000) }),
      {},
      413,
      -32600,
      /larger than 1048576/,
    ],
    ['an oversized batch', Array(101).fill(echo), {}, 400, -32600, /100 messages/],
    ['another content type', echo, { 'content-type': 'text/plain' }, 415, -32600, /application\/json/],
    ['an unknown revision', echo, { 'mcp-protocol-version': '2020-01-01' }, 400, -32600, /2020-01-01/],
    ['no token', echo, { authorization: '' }, 401, -32600, /^unauthenticated: .*Bearer/],
    ['an unknown token', echo, { authorization: 'Bearer bg_nope' }, 401, -32600, /does not know the token/],
    ['a foreign Origin', echo, { origin: 'https://example.com' }, 403, -32600, /Origin/],
    ["another local server's Origin", echo, { origin: 'http://127.0.0.1:1' }, 403, -32600, /Origin/],
    ['a null Origin', echo, { origin: 'null' }, 403, -32600, /Origin/],
  ])('with %s gets an error that names the cause', async (_, body, headers, status, code, message) => {
    const response = await postMcp(lab, body, headers);
    expect([response.status, (await response.json()).error]).toEqual([
      status,
      { code, message: expect.stringMatching(message) },
    ]);
  });

  it('with a foreign Host is refused, and one with its own Origin is served', async () => {
    const { statusCode, body } = await request(`${lab.url}/healthz`, {
      headers: { host: 'rebound.example' },
    });
    expect([statusCode, await body.text()]).toEqual([403, expect.stringContaining('rebound.example')]);
    expect((await postMcp(lab, echo, { origin: lab.url })).status).toBe(200);
  });

  it('for an unknown well-known path gets a real 404', async () => {
    const response = await fetch(`${lab.url}/.well-known/oauth-authorization-server/mcp/unknown`);
    expect([response.status, (await response.json()).error.code]).toEqual([404, 'not_found']);
  });
});

describe('a call', () => {
  it.each([
    [{}, /^invalid_arguments: "n" is missing/],
    [{ n: '1' }, /^invalid_arguments: "n" must be integer/],
    [{ n: 1, volts: 5 }, /^invalid_arguments: "volts" is not a known property/],
    [{ n: 1, bench: 7 }, /^invalid_arguments: "bench" must be/],
    [{ n: 1, bench: 'lab-1/other' }, /^not_found: /],
    [{ n: 1, bench: '' }, /^not_found: /],
  ])('with %j is refused and recorded', async (args, message) => {
    const { result } = await (await postMcp(lab, toolCall(1, 'probe__mark', args))).json();
    expect(textOf(result)).toMatch(message);
    expect((await lab.history(1))[0]).toMatchObject({
      id: result._meta.callId,
      arguments: args,
      outcome: textOf(result).split(':')[0],
    });
    expect(bench.marks()).toEqual([]);
  });

  it('keeps large numbers that lose nothing', async () => {
    const args = { values: [9.9e37, 1e20, 0.1 + 0.2, Number.MAX_SAFE_INTEGER], text: '9007199254740993' };
    expect((await lab.call('probe__echo', args)).result).toEqual(args);
  });

  it('to a dangerous tool does not run unconfirmed', async () => {
    expect((await lab.call('probe__erase', { n: 1 })).error.code).toBe('confirmation_required');
    expect(bench.marks()).toEqual([]);
  });

  it('with a NUL or a lone surrogate is recorded, and spoils no other in its batch', async () => {
    const odd = 'a\0b\ud800c';
    const calls = [
      toolCall(1, 'probe__echo', { [odd]: odd }),
      toolCall(2, odd.repeat(2000)),
      toolCall(3, 'get_status', { bench: odd }),
      toolCall(4, 'probe__echo', { plain: true }),
    ];
    const answers = await (await postMcp(lab, calls)).json();
    expect(answers[0].result.structuredContent).toEqual({ [odd]: odd });
    expect(await lab.history(4)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ arguments: { [odd]: odd }, outcome: 'ok' }),
        expect.objectContaining({
          tool: expect.stringContaining('a\\u0000b\\ud800c'),
          outcome: 'unknown_tool',
        }),
        expect.objectContaining({ arguments: { bench: odd }, outcome: 'not_found' }),
        expect.objectContaining({ arguments: { plain: true }, outcome: 'ok' }),
      ]),
    );
  });
});

it("the command line does not take a proxy's timeout for a call that did not run", async () => {
  const proxy = createServer((_, response) => response.writeHead(504).end('Gateway Time-out'));
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  const env = { BENCHGATE_URL: `http://127.0.0.1:${proxy.address().port}`, BENCHGATE_TOKEN: 'any' };
  expect((await run(['call', 'probe__mark'], env)).stderr).toMatch(/^outcome_unknown: .*504/);
  proxy.close();
});

describe('a server', () => {
  it.each(['up', 'edge'])('%s names the line of a mistake in bench.yaml', async (command) => {
    const config = join(scratch.folder(), 'bench.yaml');
    writeFileSync(config, 'name: lab-2\ndevices:\n  - name: a\n    app: .\n    simulated: true\n');
    const result = await run([command, '--config', config, '--data-dir', scratch.folder()]);
    expect(result).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`${config}:5: unknown key "simulated"`),
    });
  });

  it('names a bad flag, a taken port, an unreachable database and the wrong secret', async () => {
    const start = async (flags: string[], DATABASE_URL = lab.postgres.url, dataDir = lab.dataDir) =>
      (await run(['gateway', '--data-dir', dataDir, ...flags], { DATABASE_URL })).stderr;
    expect(await start(['--port', 'http'])).toMatch(/^invalid_config: --port: /);
    expect(await start(['--port', new URL(lab.url).port])).toMatch(
      /^invalid_config: Cannot listen .*EADDRINUSE/,
    );
    expect(await start([], `postgresql://localhost/x?host=${scratch.folder()}`)).toMatch(
      /^unavailable: Cannot use the database/,
    );
    expect(await start([], undefined, scratch.folder())).toMatch(/^invalid_config: .*another secret/);
  });
});

it('stores only the hash of a token, and refuses it once it has expired', async () => {
  expect(JSON.stringify(await lab.postgres.query('SELECT * FROM tokens'))).not.toContain(
    lab.tokens.admin.slice(3),
  );
  await lab.postgres.query('UPDATE tokens SET expires_at = now()');
  await expect.poll(async () => (await lab.call('probe__echo')).error?.message).toMatch(/token expired/);
});
