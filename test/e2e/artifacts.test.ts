import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { decode } from 'fast-png';
import { describe, expect, it } from 'vitest';
import { writeCodeApp } from '../support/code-app.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { holdingLab } from '../support/holding-lab.ts';
import { BRING_UP, Lab } from '../support/lab.ts';
import { CLIENTS, textOf } from '../support/mcp-clients.ts';

const scratch = fileScratch();
const shaped = {
  name: 'shaped',
  inputSchema: { type: 'object' },
  outputSchema: { type: 'object', required: ['list'] },
};
const CODE = { name: 'code', app: writeCodeApp(scratch, { tools: [shaped] }), simulate: true };
const site = holdingLab({}, { a: [[BRING_UP, CODE]] });
const { user } = site;

const run = (code: string, token?: string, more = {}) => site.lab.call('code__run', { code, ...more }, token);
const read = (artifact_id: string, args = {}, token?: string) =>
  site.lab.call('read_artifact', { artifact_id, ...args }, token);
const bytesOf = async (response: Promise<Response>) => Buffer.from(await (await response).arrayBuffer());

/** Two channels: a sine of 100 samples a period about 1000, and a ramp. */
const STEREO = `
  const data = Float64Array.from({ length: 200000 }, (_, i) => (i % 2 ? i >> 1 : 1000 + 2 * Math.sin((Math.PI * i) / 100)));
  return saveArtifact(data, { name: 'scope "1"', format: 'f64', channels: ['=cmd()', 'ramp'], sampleRate: 1000, unit: 'V' });`;

describe('a capture', () => {
  it('goes from the board to a download unchanged, and its hash is in the history', async () => {
    const { lab } = site;
    const length = 9 * 2 ** 20 + 16;
    const { result, callId } = await lab.call('frontpanel__read_pipe', {
      address: '0xbf',
      length,
      format: 'u32',
    });
    const data = await bytesOf(lab.download(result.artifact_id));
    const expected = Buffer.from(Uint32Array.from({ length: length / 4 }, (_, index) => index).buffer);
    expect([data.equals(expected), result.sha256]).toEqual([true, hash('sha256', expected)]);
    expect((await lab.rest(`GET /audit?id=${callId}`)).entries[0].detail).toContain(result.sha256);
    await expect.poll(() => readdirSync(join(site.benches.a.folder, 'state/artifacts'))).toEqual([]);
  });

  it('gives ranges, statistics and a plot', async () => {
    const { artifact_id: id } = (await run(STEREO)).result;
    expect((await read(id, { offset: 99_998, count: 5 })).result).toMatchObject({
      total: 100_000,
      count: 2,
      channels: [{}, { name: 'ramp', values: [99_998, 99_999] }],
    });
    expect((await read(id)).result).toMatchObject({ next_offset: 50, unit: 'V' });
    const [sine, ramp] = (await read(id, { stats: true, offset: 100, count: 50_000 })).result.channels;
    expect(sine.stats).toMatchObject({
      max: 1002,
      maxAt: 125,
      min: 998,
      mean: expect.closeTo(1000, 9),
      standardDeviation: expect.closeTo(Math.SQRT2, 9),
    });
    expect(ramp.stats).toMatchObject({ min: 100, max: 50_099, maxAt: 50_099, mean: 25_099.5 });
    expect((await read(id, { offset: 100_000 })).error.message).toMatch(/past the end/);

    for (const { connect } of CLIENTS) {
      const { content } = await (
        await connect(site.lab)
      ).call('read_artifact', { artifact_id: id, plot: true });
      expect(content.map(({ type }) => type)).toEqual(['text', 'image']);
      const { data, width } = decode(Buffer.from(content[1].data, 'base64'));
      const rowOfRamp = (column: number) =>
        data.findIndex((colour, at) => colour === 4 && at % width === column) / width;
      expect(rowOfRamp(200) - rowOfRamp(800)).toBeGreaterThan(250);
    }
  });

  it('downloads as CSV in which no cell is a formula, and as JSON', async () => {
    const { artifact_id: id } = (await run(STEREO)).result;
    const response = await site.lab.download(id, 'format=csv');
    const rows = parse(await response.text());
    expect(response.headers.get('content-disposition')).toBe('attachment; filename="scope \\"1\\".csv"');
    expect([rows.length, rows[0], rows[26]]).toEqual([
      100_001,
      ['time (s)', "'=cmd() (V)", 'ramp (V)'],
      ['0.025', '1002', '25'],
    ]);
    const { values, sampleRate } = await (await site.lab.download(id, 'format=json')).json();
    expect([values.length, values[25], sampleRate]).toEqual([100_000, [1002, 25], 1000]);
  });

  it('keeps NaN and the infinities out of statistics and JSON, even when there is nothing else', async () => {
    const save = async (values: string) =>
      (await run(`return saveArtifact(Float32Array.of(${values}), { format: 'f32' })`)).result.artifact_id;
    const mixed = await save('1, NaN, 3, -Infinity');
    expect((await read(mixed, { stats: true })).result.channels[0].stats).toMatchObject({
      mean: 2,
      min: 1,
      notFinite: 2,
    });
    expect((await (await site.lab.download(mixed, 'format=json')).json()).values).toEqual([1, null, 3, null]);
    expect(await (await site.lab.download(await save('3.3'), 'format=csv')).text()).toMatch(/0,3.3\r\n$/);
    for (const values of ['NaN', ''])
      expect((await read(await save(values), { plot: true })).result.channels[0].stats).toMatchObject({
        mean: null,
        min: null,
        maxAt: null,
      });
  });

  it.each([
    ["saveArtifact('x', { format: 'wav' })", /format/],
    ["saveArtifact('xyz', { format: 'i16' })", /no whole number/],
    ['saveArtifact([1, 2])', /typed array/],
    [`readArtifact('${'0'.repeat(64)}')`, /x-artifact/],
  ])('says what is wrong with %s, and leaves no file', async (code, message) => {
    expect((await run(`return ${code}`)).error).toMatchObject({
      code: 'device_error',
      message: expect.stringMatching(message),
    });
    await expect.poll(() => readdirSync(join(site.benches.a.folder, 'state/scratch'))).toEqual([]);
  });

  it('outlives a dead gateway and a killed edge', async () => {
    const { lab, benches } = site;
    const spool = join(benches.a.folder, 'state/artifacts');
    const gate = join(scratch.folder(), 'go');
    const code = `await port.writeRegister(0, 41); while (!process.getBuiltinModule('fs').existsSync('${gate}')) await sleep(10); return saveArtifact('late')`;
    const call = run(code).catch(() => 'lost');
    await expect.poll(() => benches.a.marks()).toContain(41);
    await lab.gateway.stop('SIGKILL');
    writeFileSync(gate, '');
    await expect
      .poll(() =>
        readdirSync(spool)
          .filter((name) => name.endsWith('.json'))
          .map((name) => readFileSync(join(spool, name), 'utf8').length > 0),
      )
      .toEqual([true]);
    await benches.a.edge.stop('SIGKILL');
    await lab.startGateway();
    await benches.a.start();
    await expect
      .poll(async () => (await lab.rest('GET /artifacts?limit=1')).artifacts[0])
      .toMatchObject({ bytes: 4, stored: true, tool: 'code__run' });
    const [{ artifact_id }] = (await lab.rest('GET /artifacts?limit=1')).artifacts;
    expect([await call, await (await lab.download(artifact_id)).text()]).toEqual(['lost', 'late']);
    await lab.release();
  });
});

it('an artifact is only for those who may see its call', async () => {
  const { lab } = site;
  const [owner, other] = [await user(), await user()];
  const { artifact_id: id, sha256 } = (
    await run("return saveArtifact('secret', { format: 'text' })", owner.token)
  ).result;
  const { token: narrow } = await lab.rest('POST /tokens', { name: 'narrow', benches: ['a'] }, owner.token);
  await lab.release({}, owner.token);
  for (const token of [other.token, narrow]) {
    expect([
      (await read(id, {}, token)).error.code,
      (await lab.download(id, '', token)).status,
      (await lab.rest(`DELETE /artifacts/${id}`, undefined, token)).error.code,
      (await run('return readArtifact(args.file)', token, { file: sha256 })).error.code,
      (await lab.rest('GET /artifacts', undefined, token)).artifacts,
    ]).toEqual(['not_found', 404, 'not_found', 'not_found', []]);
  }
  for (const token of [owner.token, lab.tokens.admin])
    expect((await read(id, {}, token)).result.text).toBe('secret');
});

it('P6: a download breaks off when its token is revoked', async () => {
  const { lab } = site;
  const { token: parent } = await user();
  const { id, token } = await lab.rest('POST /tokens', { name: 'short' }, parent);
  const { artifact_id } = await lab.upload(Buffer.alloc(64 * 2 ** 20), token);
  const response = await lab.download(artifact_id, '', token);
  await lab.rest(`DELETE /tokens/${id}`, undefined, parent);
  await expect(response.arrayBuffer()).rejects.toThrow(/terminated/);
});

describe('a large result', () => {
  const LIST =
    "return { peak: 7, list: Array.from({ length: 20000 }, (_, i) => i % 100), log: 'é'.repeat(20000) }";

  it.each(CLIENTS)(
    'reaches $sdk as a summary and an artifact, and stays whole over REST',
    async ({ connect }) => {
      const client = await connect(site.lab);
      await client.list();
      const summary = JSON.parse(textOf(await client.call('code__run', { code: LIST })));
      expect(summary.outline).toEqual({
        peak: 7,
        list: '<20000 numbers>',
        log: '<text of 20000 characters>',
      });
      expect(
        (await read(summary.artifact_id, { path: 'list', stats: true })).result.channels[0].stats.mean,
      ).toBe(49.5);
      expect((await read(summary.artifact_id, { path: 'log', offset: 19_998 })).result.text).toBe('éé');
      expect((await read(summary.artifact_id, { path: 'lost' })).error.message).toMatch(/peak, list, log/);
      expect(await (await site.lab.download(summary.artifact_id)).json()).toEqual((await run(LIST)).result);

      const underSchema = await client.call('code__shaped', { code: LIST });
      expect([textOf(underSchema).length < 1000, underSchema.structuredContent.list.length]).toEqual([
        true,
        20_000,
      ]);
    },
  );
});

it('live state reaches those who may read the device, without a hold, and goes when the app does', async () => {
  const { lab } = site;
  const state = (token?: string) => lab.rest('GET /benches/a/devices/code/state', undefined, token);
  const [viewer, narrow] = [await user({}, 'viewer'), await user({ tools: ['get_live_state', 'code__run'] })];
  await run(
    'for (let n = 0; n <= 1000; n++) state.publish({ n }); state.publish({ trace: Int8Array.of(-1) })',
  );
  await expect.poll(() => state(viewer.token)).toEqual({ state: { n: 1000, trace: [-1] } });
  expect((await state(narrow.token)).error.code).toBe('not_found');
  await run('process.exit()');
  await expect.poll(() => state()).toEqual({ state: {} });
});

it('a full store refuses an upload at once, and leaves a capture on its bench until there is room; retention removes it', async () => {
  const env = { BENCHGATE_ARTIFACT_GB: '0.001', BENCHGATE_ARTIFACT_DAYS: String(8 / 86_400) };
  const lab = await Lab.start(scratch, { embedded: true, env });
  await lab.addBench('b', [BRING_UP]);
  const file = join(scratch.folder(), 'large');
  writeFileSync(file, Buffer.alloc(50e6));
  expect((await lab.cli(['artifact', 'upload', file])).stderr).toMatch(
    /^limit_exceeded: .*BENCHGATE_ARTIFACT_GB/,
  );
  const filler = await lab.upload(Buffer.alloc(800_000));
  const { artifact_id, sha256 } = (
    await lab.call('frontpanel__read_pipe', { address: '0xbf', length: 800_000 })
  ).result;
  expect((await lab.call('read_artifact', { artifact_id })).error.message).toMatch(
    /safe on its bench.*no room/,
  );
  await lab.rest(`DELETE /artifacts/${filler.artifact_id}`);
  expect((await lab.download(artifact_id)).status).toBe(200);
  await expect.poll(() => existsSync(join(lab.dataDir, 'artifacts', sha256))).toBe(false);
  expect((await lab.download(artifact_id)).status).toBe(404);
});

it('JSON that is broken, deep or oddly keyed gets an answer or a reason', async () => {
  const readJson = async (text: string, args = {}) => {
    const { result, error } = await read(
      (await site.lab.upload(text, undefined, 'format=json')).artifact_id,
      args,
    );
    return error?.code ?? result.text ?? result.channels[0].values;
  };
  expect([await readJson('{'), await readJson('\uFEFF{"a.b":{"c":[1,null]}}', { path: 'a.b.c' })]).toEqual([
    'invalid_arguments',
    [1, null],
  ]);
  expect(await readJson('['.repeat(1e5) + ']'.repeat(1e5), { count: 2 })).toMatch(
    /^(invalid_arguments|\[\[)$/,
  );
});
