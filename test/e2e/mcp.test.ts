import { beforeAll, describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab, PROBE, type TestBench } from '../support/lab.ts';
import { CLIENTS, openSession, postMcp, textOf, toolCall, type TestClient } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const scratch = fileScratch();
let lab: Lab;
let bench: TestBench;
let lastMark = 0;
beforeAll(async () => {
  lab = await Lab.start(scratch);
  bench = await lab.addBench('lab-1', [PROBE]);
});

/** Keeps the device busy, and resolves once it is. */
async function occupy(ms: number): Promise<{ finished: Promise<unknown> }> {
  const n = ++lastMark;
  const finished = lab.call('probe__mark', { n, ms });
  await until('the slow call', () => bench.marks().includes(n));
  return { finished };
}

const entryFor = async (n: number) => (await lab.history()).find((entry) => entry.arguments.n === n);

describe.each(CLIENTS)('revision $era', ({ connect }) => {
  let client: TestClient;
  beforeAll(async () => {
    client = await connect(lab);
    await client.list();
  });

  it('lists each tool with its risk and a bench argument', async () => {
    expect((await client.list()).find(({ name }) => name === 'probe__erase')).toMatchObject({
      inputSchema: {
        type: 'object',
        properties: { n: { type: 'integer' }, bench: { type: 'string' } },
        required: ['n'],
      },
      annotations: { readOnlyHint: false, destructiveHint: true },
    });
  });

  it('gives an object as text and as structured content, and names the bench', async () => {
    expect(await client.call('probe__voltage', { value: 3.3 })).toMatchObject({
      content: [{ type: 'text', text: '{"value":3.3}' }],
      structuredContent: { value: 3.3 },
      _meta: { bench: 'lab-1', device: 'probe' },
    });
  });

  it('shows the real error of a tool that has an output schema', async () => {
    const result = await client.call('probe__voltage', { value: 'high' });
    expect(result.isError).toBe(true);
    expect(textOf(result)).toMatch(/^device_error: voltage ran, but .*"value" must be number/);
  });

  it('answers an unknown tool with a protocol error', async () => {
    await expect(client.call('probe__missing')).rejects.toMatchObject({ code: -32602 });
  });

  it('passes on progress', async () => {
    const seen: object[] = [];
    expect(
      textOf(await client.call('probe__count', { to: 3 }, { onprogress: (step) => seen.push(step) })),
    ).toBe('3');
    expect(seen).toEqual([1, 2, 3].map((progress) => ({ progress, total: 3 })));
  });

  it('drops a queued call that is cancelled', async () => {
    const { finished } = await occupy(1500);
    const n = ++lastMark;
    const abort = new AbortController();
    const queued = client.call('probe__mark', { n }, { signal: abort.signal }).catch(() => 'aborted');
    await until('its intent', () => entryFor(n));
    abort.abort();
    await Promise.all([queued, finished]);
    await expect.poll(async () => (await entryFor(n)).outcome).toBe('cancelled');
    expect(bench.marks()).not.toContain(n);
  });

  it('lets a running call finish when it is cancelled', async () => {
    const n = ++lastMark;
    const abort = new AbortController();
    const running = client
      .call('probe__mark', { n, ms: 300 }, { signal: abort.signal })
      .catch(() => 'aborted');
    await until('the call', () => bench.marks().includes(n));
    abort.abort();
    await running;
    await expect.poll(async () => (await entryFor(n)).outcome).toBe('ok');
  });

  it('says when the tools change', async () => {
    const before = client.listChanges;
    await client.call('probe__retire_echo');
    await expect.poll(() => client.listChanges).toBeGreaterThan(before);
    expect((await client.list()).map(({ name }) => name)).not.toContain('probe__echo');
    // A timeout restarts the app, which brings the tool back.
    expect(textOf(await client.call('probe__hang'))).toMatch(/^timeout: /);
    await expect.poll(async () => (await lab.call('probe__echo')).result).toEqual({});
  });
});

describe('the 2025 revisions', () => {
  it.each(['2025-03-26', '2025-06-18', '2025-11-25'])('agrees to %s', async (version) => {
    expect((await openSession(lab, undefined, version))['mcp-protocol-version']).toBe(version);
  });

  it('serves a batch, checking every member', async () => {
    const batch = [
      toolCall(1, 'probe__echo', { a: 1 }),
      { jsonrpc: '2.0', method: 'notifications/initialized' },
      toolCall('two', 'probe__mark'),
      { jsonrpc: '2.0', id: 3, method: 'ping' },
    ];
    expect(
      await (await postMcp(lab, batch, await openSession(lab, undefined, '2025-03-26'))).json(),
    ).toMatchObject([
      { id: 1, result: { structuredContent: { a: 1 } } },
      { id: 'two', result: { isError: true } },
      { id: 3, result: {} },
    ]);
  });

  it('does not take a disconnect for a cancel', async () => {
    const { finished } = await occupy(1000);
    const n = ++lastMark;
    const abort = new AbortController();
    const headers = { ...(await openSession(lab)), 'content-type': 'application/json' };
    const body = JSON.stringify(toolCall(1, 'probe__mark', { n }));
    const queued = fetch(lab.mcpUrl, { method: 'POST', headers, body, signal: abort.signal }).catch(
      () => 'aborted',
    );
    await until('its intent', () => entryFor(n));
    abort.abort();
    await Promise.all([queued, finished]);
    await expect.poll(() => bench.marks()).toContain(n);
  });

  it('keeps apart clients that use the same token and request id', async () => {
    const sessions = await Promise.all(Array.from({ length: 20 }, () => openSession(lab)));
    const answers = await Promise.all(
      sessions.map(async (session, who) =>
        (await postMcp(lab, toolCall(0, 'probe__echo', { who }), session)).json(),
      ),
    );
    expect(answers.map(({ result }) => result.structuredContent.who)).toEqual(sessions.map((_, who) => who));
  });

  it('answers 404 to a session id that it did not sign', async () => {
    const session = await openSession(lab);
    const forged = { ...session, 'mcp-session-id': `x${session['mcp-session-id']}` };
    expect((await postMcp(lab, toolCall(1, 'probe__echo'), forged)).status).toBe(404);
  });
});

describe('revision 2026-07-28', () => {
  const version = '2026-07-28';
  const meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const headers = { 'mcp-protocol-version': version, 'mcp-method': 'tools/call', 'mcp-name': 'probe__mark' };
  const send = (_meta: object, changed: object) =>
    postMcp(
      lab,
      {
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name: 'probe__mark', arguments: { n: 9999 }, _meta },
      },
      { ...headers, ...changed },
    );

  it.each([
    ['another Mcp-Name', meta, { 'mcp-name': 'probe__echo' }, -32020],
    ['another Mcp-Method', meta, { 'mcp-method': 'tools/list' }, -32020],
    ['no capabilities', { 'io.modelcontextprotocol/protocolVersion': version }, {}, -32602],
    [
      'a later revision',
      { ...meta, 'io.modelcontextprotocol/protocolVersion': '2099-01-01' },
      { 'mcp-protocol-version': '2099-01-01' },
      -32022,
    ],
  ])('refuses a call with %s', async (_, _meta, changed, code) => {
    const response = await send(_meta, changed);
    expect([response.status, (await response.json()).error.code]).toEqual([400, code]);
    expect(bench.marks()).not.toContain(9999);
  });

  it('decodes a wrapped Mcp-Name', async () => {
    const response = await send(meta, { 'mcp-name': `=?base64?${btoa('probe__mark')}?=` });
    expect((await response.json()).result).toMatchObject({
      resultType: 'complete',
      content: [{ text: '9999' }],
    });
  });
});

it.each(['SIGTERM', 'SIGKILL'] as const)(
  'keeps connected clients working across a restart by %s',
  async (signal) => {
    const clients = await Promise.all(CLIENTS.map(({ connect }) => connect(lab)));
    await lab.gateway.stop(signal);
    await lab.startGateway();
    await bench.reaches('online');
    for (const client of clients)
      expect(textOf(await client.call('probe__echo', { after: signal }))).toBe(`{"after":"${signal}"}`);
  },
);
