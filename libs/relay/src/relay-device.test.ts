import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { Cancellation } from '#contracts/cancellation';
import { fileScratch } from '../../../test/support/file-scratch.ts';
import { fixtureServer } from '../../../test/support/relayed/fixture-server.ts';
import { RawServer, text, tool } from '../../../test/support/relayed/raw-server.ts';
import { selfSigned } from '../../../test/support/relayed/self-signed.ts';
import { relaySchema } from './relay-config.js';
import { createRelayDevice } from './relay-device.js';

const scratch = fileScratch();

async function serve(tls?: { key: Buffer; cert: Buffer }): Promise<RawServer> {
  const server = await new RawServer(tls).start();
  scratch.defer(() => server.stop());
  server.tools = [tool('set')];
  return server;
}

async function relay(mcp: object) {
  const device = await createRelayDevice('relayed', relaySchema(z.string()).parse(mcp), () => undefined);
  const resets: string[] = [];
  scratch.defer(() => device.close());
  await device.start({ folder: scratch.folder(), changed() {}, wasReset: (why) => resets.push(why) } as any);
  return {
    device,
    resets,
    names: () => device.descriptor.tools.map(({ name }) => name),
    call: (name: string, control = {}) =>
      device
        .call(name, {}, { cancellation: new Cancellation(), ...control } as any)
        .catch((error) => error.text),
  };
}

describe('paging', () => {
  it('follows an empty cursor, and lists once a tool that two pages have', async () => {
    const server = await serve();
    server.list = (cursor) =>
      cursor === undefined
        ? { tools: [tool('a'), tool('b')], nextCursor: '' }
        : { tools: [tool('b'), tool('c')] };
    expect((await relay({ url: server.url })).names()).toEqual(['a', 'b', 'c']);
  });

  it('stops at a cursor that comes again', async () => {
    const server = await serve();
    server.list = () => ({ tools: [tool('a')], nextCursor: 'same' });
    expect((await relay({ url: server.url })).names()).toEqual(['a']);
  });

  it('gives up on pages without end', async () => {
    const server = await serve();
    server.list = (cursor) => ({ tools: [], nextCursor: `${cursor}+` });
    const { device } = await relay({ url: server.url });
    expect(device.descriptor).toMatchObject({
      state: 'failed',
      detail: expect.stringMatching(/more than 200 pages/),
    });
    await device.close();
  });
});

describe('P3: a call is sent once', () => {
  const stream = (response: any) => response.writeHead(200, { 'content-type': 'text/event-stream' });
  it.each<[string, (response: any) => unknown, RegExp]>([
    ['the socket breaks', (response) => response.destroy(), /^outcome_unknown/],
    ['its stream ends', (response) => stream(response).end(), /^outcome_unknown.*without an answer/],
    [
      'its stream breaks',
      (response) => stream(response).write(': hi\n\n', () => response.destroy()),
      /^outcome_unknown/,
    ],
    ['the server fails', (response) => response.writeHead(503).end(), /^outcome_unknown.*HTTP 503/],
    [
      'the tool fails with HTTP 400',
      (response) =>
        response.writeHead(400).end('{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"x"}}'),
      /^outcome_unknown/,
    ],
    ['the server refuses', (response) => response.writeHead(401).end(), /^device_unavailable.*HTTP 401/],
    [
      'the answer has no end',
      (response) => stream(response).write('x'.repeat(17 * 2 ** 20)),
      /^outcome_unknown/,
    ],
  ])('when %s', async (_, misbehave, outcome) => {
    const server = await serve();
    const { call } = await relay({ url: server.url });
    server.answer = (_name, _args, response) => void misbehave(response);
    expect(await call('set')).toMatch(outcome);
    server.answer = () => text('1');
    server.offer([tool('set'), tool('get')]);
    await expect.poll(() => call('get')).toBe('1');
    expect(server.calls.filter(({ name }) => name === 'set')).toHaveLength(1);
  });

  it('when the server has forgotten the session, which is a reset', async () => {
    const server = await serve();
    const { call, resets } = await relay({ url: server.url });
    await expect.poll(() => server.isHeard).toBe(true);
    server.forgetSessions();
    expect(await call('set')).toMatch(/^device_unavailable/);
    await expect.poll(() => resets).toHaveLength(2);
    expect(server.calls).toEqual([]);
  });

  it('and gives its true outcome if it ends soon after an interrupt', async () => {
    const server = await serve();
    const cancellation = new Cancellation();
    server.answer = () => {
      cancellation.interrupt();
      return text('1');
    };
    expect(await (await relay({ url: server.url })).call('set', { cancellation })).toBe('1');
  });

  it('and is cancelled at the server when it is interrupted', async () => {
    const server = await serve();
    server.answer = () => undefined;
    const cancellation = new Cancellation();
    const outcome = (await relay({ url: server.url })).call('set', { cancellation });
    await expect.poll(() => server.calls).toHaveLength(1);
    cancellation.interrupt();
    expect(await outcome).toMatch(/^outcome_unknown.*told to cancel the call because it was interrupted/);
    await expect.poll(() => server.received.at(-1)?.method).toBe('notifications/cancelled');
  });
});

it.each([
  [text(' 4218\n'), '4218'],
  [text('18446744073709551615'), '"18446744073709551615"'],
  [
    { ...text('{"r":18446744073709551557}'), structuredContent: { r: 2 ** 64 } },
    expect.stringMatching(/^device_error.*too large.*551557/),
  ],
  [{ ...text('{"r":1e18}'), structuredContent: { r: 1e18 } }, '{"r":1000000000000000000}'],
  [{ content: [], structuredContent: { r: 9.9e37 } }, '{"r":9.9e+37}'],
  [text('ok'), '"ok"'],
  [{ content: [] }, 'null'],
  [
    { content: [{ type: 'hologram' }] },
    expect.stringMatching(/^device_error: The tool ran, but its answer is malformed/),
  ],
])('makes a value of %j', async (result, value) => {
  const server = await serve();
  server.answer = () => result;
  expect(await (await relay({ url: server.url })).call('set')).toEqual(value);
});

it('speaks revision 2026-07-28 over HTTP, and takes the end of its notices for a restart', async () => {
  const handler = createMcpHandler(fixtureServer, { legacy: 'reject' });
  const server = createServer(async (request, response) => {
    const init = { method: request.method, headers: request.headers as any, body: await buffer(request) };
    const answer = await handler.fetch(new Request('http://localhost/mcp', init));
    response.writeHead(answer.status, [...answer.headers].flat());
    pipeline(Readable.from(answer.body ?? []), response, () => undefined);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  scratch.defer(() => server.close().closeAllConnections());
  const { call, resets } = await relay({
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
  });
  const seen: number[] = [];
  expect(
    await call('test_tool_with_progress', { onProgress: ({ progress }: any) => seen.push(progress) }),
  ).toBe('"Done."');
  expect([seen, resets.length]).toEqual([[0, 50, 100], 1]);
  server.closeAllConnections();
  await expect.poll(() => resets).toHaveLength(2);
});

it('falls back to the 2025 handshake for a process that dies when asked for its era', async () => {
  const fragile = `
    const results = {
      initialize: { protocolVersion: '2025-03-26', capabilities: { tools: {} }, serverInfo: { name: 'old', version: '1' } },
      'tools/list': { tools: [{ name: 'set' }] },
    };
    console.log('A banner that is no JSON');
    require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      if (id === undefined) return;
      if (!results[method]) process.exit(1);
      console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] }));
    });`;
  expect((await relay({ command: process.execPath, args: ['-e', fragile] })).names()).toEqual(['set']);
});

it('holds a server to the certificate that bench.yaml names, before it sends a header', async () => {
  const [right, wrong] = [await selfSigned(), await selfSigned()];
  const server = await serve(right);
  const fileOf = ({ cert }: { cert: Buffer }) => {
    const path = join(scratch.folder(), 'ca.pem');
    writeFileSync(path, cert);
    return path;
  };
  const detailWith = async (trust: object) =>
    (await relay({ url: server.url, ...trust })).device.descriptor.detail;
  expect(await detailWith({ fingerprint: wrong.fingerprint })).toMatch(/not the one in bench.yaml/);
  expect(await detailWith({ caFile: fileOf(wrong) })).toMatch(/not trusted/);
  expect(server.requests).toBe(0);
  expect(await detailWith({ fingerprint: right.fingerprint })).toBe('');
  expect(await detailWith({ caFile: fileOf(right) })).toBe('');
  await expect(detailWith({ caFile: 'missing.pem' })).rejects.toThrow(/"caFile" of relayed.*ENOENT/);
});
