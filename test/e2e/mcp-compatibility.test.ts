import { beforeAll, describe, expect, it } from 'vitest';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';
import { CLIENTS, postMcp, textOf, type TestClient } from '../support/mcp-clients.ts';
import { RawServer, text, tool } from '../support/relayed/raw-server.ts';
import { RelayedBench } from '../support/relayed/relayed-bench.ts';
import { until } from '../support/scratch.ts';
import { strictClientProblems } from '../support/strict-clients.ts';

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
const volts = { type: 'number', maximum: 5 };
const picture = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
const TOOLS = [
  tool('say'),
  tool('get-catalog-entity', { description: 'x'.repeat(3000) }),
  tool('measure', {
    outputSchema: { $schema: DRAFT_7, type: 'object', properties: { volts }, required: ['volts'] },
  }),
  tool('move', {
    inputSchema: {
      $schema: DRAFT_7,
      type: 'object',
      definitions: { point: { $id: '#point', type: 'object', properties: { volts }, required: ['volts'] } },
      properties: {
        to: { $ref: '#point' },
        path: { type: 'array' },
        bench: { type: 'integer' },
        name: { type: 'string' },
      },
      oneOf: [{ required: ['to'] }, { required: ['name'] }],
    },
  }),
  tool('broken', { inputSchema: { type: 'object', properties: { a: { type: 'float' } } } }),
  { name: 7 },
];

const scratch = fileScratch();
let lab: Lab;
let server: RawServer;
let bench: RelayedBench;

beforeAll(async () => {
  server = await new RawServer().start();
  scratch.defer(() => server.stop());
  server.tools = TOOLS;
  server.answer = (name, { result }) => result ?? text(name);
  lab = await Lab.start(scratch);
  bench = await RelayedBench.add(lab, 'lab-1', [{ name: 'raw', mcp: { url: server.url } }]);
});

async function request(method: string, params: object = {}, token = lab.tokens.admin): Promise<any> {
  return (
    await postMcp(lab, { jsonrpc: '2.0', id: 1, method, params }, { authorization: `Bearer ${token}` })
  ).json();
}

it('has instructions that fit in 2 KB, and that name only tools which exist', async () => {
  const clientInfo = { name: 'raw', version: '1' };
  const { instructions } = (
    await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
  ).result;
  expect(Buffer.byteLength(instructions)).toBeLessThan(2000);
  const listed = (await request('tools/list')).result.tools.map(({ name }: any) => name);
  expect(listed).toEqual(
    expect.arrayContaining(instructions.match(/\b(list|get|run|read|reserve|release|stop)_[a-z]+/g)),
  );
});

it('lists all on one page, and gives each argument of a built-in tool one type', async () => {
  const { tools, nextCursor } = (await request('tools/list')).result;
  const untyped = tools.flatMap(({ name, inputSchema }: any) =>
    Object.entries<any>(inputSchema.properties).flatMap(([key, { type }]) => (type ? [] : `${name} ${key}`)),
  );
  expect([nextCursor, untyped]).toEqual([undefined, []]);
});

describe.each(CLIENTS)('revision $era', ({ connect }) => {
  let client: TestClient;
  let tools: any[];
  beforeAll(async () => {
    client = await connect(lab);
    tools = await client.list();
  });

  it('lists every tool, built-in or not, in a form that strict clients take', () => {
    expect(tools.flatMap(strictClientProblems)).toEqual([]);
    expect(tools.find(({ name }) => name === 'raw__move').inputSchema.properties.to).toMatchObject({
      type: 'object',
      properties: { volts: { type: 'number', description: '(at most 5)' } },
    });
  });

  it('leaves out a bad tool alone, and says why', async () => {
    expect(tools.filter(({ name }) => name.startsWith('raw__'))).toHaveLength(4);
    expect((await bench.device('raw')).detail).toMatch(/Left out the tool "broken" \(.*type/);
  });

  it.each([
    [{ to: { volts: 6 } }, /"to.volts" must be <= 5/],
    [{ to: '{"volts":1}' }, /"to" must be object/],
    [{ to: { volts: 1 }, name: 'home' }, /exactly one/],
  ])('checks %j against the full schema', async (args, message) => {
    const before = server.calls.length;
    expect(textOf(await client.call('raw__move', args))).toMatch(message);
    expect(server.calls).toHaveLength(before);
  });

  it("takes the server's own bench argument as server_bench", async () => {
    await client.call('raw__move', { bench: 'lab-1', server_bench: 4, name: 'home' });
    expect(server.calls.at(-1)?.arguments).toEqual({ bench: 4, name: 'home' });
  });

  it('finds a tool whose name has separators', async () => {
    const { name } = tools.find((listed) => listed.name.includes('catalog'));
    expect(textOf(await client.call(name))).toBe('get-catalog-entity');
  });

  it("keeps an error's words and pictures, and leaves out its structured content", async () => {
    const content = [...text('Overload.').content, picture];
    const answer = await client.call('raw__measure', {
      result: { content, isError: true, structuredContent: { code: 4 } },
    });
    expect(answer.content.slice(0, 2)).toEqual([{ type: 'text', text: 'device_error: Overload.' }, picture]);
    expect([answer.isError, answer.structuredContent]).toEqual([true, undefined]);
  });

  it.each([
    [text('{"volts":1}'), /^device_error: measure ran, but .*lacks the structured content/],
    [
      { content: [], structuredContent: { volts: 9 } },
      /^device_error: measure ran, but .*breaks its output schema/,
    ],
  ])('makes an error of %j from a tool with an output schema', async (result, message) => {
    expect(textOf(await client.call('raw__measure', { result }))).toMatch(message);
  });

  it('gives blocks and structured content side by side', async () => {
    const result = { content: [...text('1 V').content, picture], structuredContent: { volts: 1 } };
    expect(await client.call('raw__measure', { result })).toMatchObject(result);
    expect(await lab.call('raw__measure', { result })).toMatchObject({
      result: { volts: 1 },
      content: result.content,
    });
  });

  it('stores long text as an artifact, and still shows the picture', async () => {
    const big = { ...picture, data: 'A'.repeat(100_000) };
    expect((await client.call('raw__say', { result: { content: [big] } })).content).toEqual([big]);
    const answer = await client.call('raw__say', {
      result: { content: [...text('y'.repeat(40_000)).content, big] },
    });
    expect(answer.content[1]).toEqual(big);
    const { artifact_id } = JSON.parse(textOf(answer));
    expect(textOf(await client.call('read_artifact', { artifact_id, path: 'content.0.text' }))).toContain(
      'yyyy',
    );
  });
});

describe('resources', () => {
  const uploaded = async (data: Uint8Array | string, token: string, query = '') =>
    `benchgate://artifacts/${(await lab.upload(data, token, query)).artifact_id}`;
  const listed = async (token: string) =>
    (await request('resources/list', {}, token)).result.resources.map(({ uri }: any) => uri);
  let owner: string;
  let uris: string[];
  beforeAll(async () => {
    await lab.release();
    owner = await lab.service('owner');
    await until('the handover', async () => (await lab.codeOf('raw__say', {}, owner)) === 'ok');
    const { jobId } = await lab.script('return 42', { background: true }, owner);
    await lab.jobEnd(jobId, owner);
    uris = [
      `benchgate://jobs/${jobId}`,
      await uploaded(new Uint8Array([0, 255]), owner),
      await uploaded('µV', owner, 'format=text'),
    ];
  });

  it('lists and reads jobs and artifacts, on record', async () => {
    expect(await listed(owner)).toEqual(expect.arrayContaining(uris));
    const [job, bytes, words] = await Promise.all(
      uris.map(async (uri) => (await request('resources/read', { uri }, owner)).result.contents[0]),
    );
    expect(JSON.parse(job.text)).toMatchObject({ state: 'done', result: 42 });
    expect([bytes.blob, words.text]).toEqual(['AP8=', 'µV']);
    const reads = (await lab.history()).filter(
      ({ user, tool }) => user === 'owner' && /^(get_job|read_artifact)$/.test(tool),
    );
    expect(reads).toHaveLength(3);
  });

  it('shows them to no other user, and to no JWT that lacks the tools', async () => {
    const { token: jwt } = await lab.rest('POST /tokens/exchange', { tools: ['raw__say'] }, owner);
    for (const [token, refusal] of [
      [await lab.service('other'), /not_found/],
      [jwt, /forbidden/],
    ]) {
      expect(await listed(token)).toEqual([]);
      for (const uri of uris)
        expect((await request('resources/read', { uri }, token)).error.message).toMatch(refusal);
    }
  });

  it('points to read_artifact for one that is too large', async () => {
    const uri = await uploaded(new Uint8Array(4 * 1024 * 1024 + 1), owner);
    expect((await request('resources/read', { uri }, owner)).error.message).toMatch(
      /limit_exceeded.*read_artifact/,
    );
  });
});
