import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { BenchgateError } from '#contracts/errors';
import { assertScriptSyntax } from '#rules/script-source';
import { asLine, MessageReader } from './messages.js';
import { FatalError } from './running-script.js';
import { Sandboxes } from './sandboxes.js';

const sandboxes = new Sandboxes();
afterAll(() => sandboxes.close());

const tools = ['echo', 'fail', 'fatal'].map((tool) => ({ device: 'd', serial: '', tool, aliases: [tool] }));

async function run(code: string, args = {}) {
  const seen = { calls: [], logs: [], rows: [], progress: [] };
  const host = {
    signal: AbortSignal.timeout(20_000),
    async call({ tool }, given) {
      seen.calls.push(tool);
      if (tool === 'echo') return JSON.stringify(given, null, 1);
      throw tool === 'fail'
        ? new BenchgateError('device_error', 'No.')
        : new FatalError('interrupted', 'Gone.');
    },
    log: (line) => seen.logs.push(line),
    record: (row) => seen.rows.push(row),
    progress: (report) => seen.progress.push(report),
  };
  return sandboxes.run({ code, args, tools, artifacts: [], timeoutMs: 0 }, host).then(
    (text) => ({ ...seen, value: JSON.parse(text) }),
    (error) => ({ ...seen, error: error.text }),
  ) as Promise<any>;
}

it('frees the place of a run that is ended while its process starts', async () => {
  const ending = new AbortController();
  const script = { code: 'return 1', args: {}, tools, artifacts: [], timeoutMs: 0 };
  const ended = [1, 2, 3, 4].map(() =>
    sandboxes.run(script, { signal: ending.signal } as any).catch((error) => error.code),
  );
  await nextTurn();
  ending.abort(new BenchgateError('interrupted', 'Make way.'));
  await nextTurn();
  expect((await run('return 2')).value).toBe(2);
  expect(await Promise.all(ended)).toEqual(Array(4).fill('interrupted'));
});

it('passes any JSON in and out unchanged', async () => {
  await fc.assert(
    fc.asyncProperty(fc.jsonValue({ stringUnit: 'binary' }), async (any) => {
      const args = JSON.parse(JSON.stringify({ any }));
      expect((await run('return await mcp.tools.echo(mcp.args)', args)).value).toEqual(args);
    }),
    { seed: 1, numRuns: 40 },
  );
});

it('reads messages however their bytes are split', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.json({ stringUnit: 'binary' })),
      fc.integer({ min: 1, max: 9 }),
      (texts, size) => {
        const sent = texts.map((json, number) => ['log', number, json] as const);
        const bytes = Buffer.from(sent.map((message) => asLine(...message)).join(''));
        const reader = new MessageReader();
        const read = [];
        for (let at = 0; at < bytes.length; at += size)
          read.push(...reader.read(bytes.subarray(at, at + size)));
        expect(read).toEqual(sent);
      },
    ),
    { seed: 1 },
  );
});

it.each([
  ['', null],
  ['#!/usr/bin/env benchgate\r\nreturn 1 // done', 1],
  ['return { gain: 0 / 0, samples: Int16Array.of(1, -2) }', { gain: null, samples: [1, -2] }],
  [
    'class Mine extends Error { constructor() { super(); this.name = "Mine" } }; return new Mine().name',
    'Mine',
  ],
  [
    'const counts = {}; counts.constructor = counts.toString = 1; return counts',
    { toString: 1, constructor: 1 },
  ],
  [
    'try { await mcp.tools.fail() } catch (e) { return [e.code, e.tool, e.message] }',
    ['device_error', 'fail', 'device_error: No.'],
  ],
  ['return Promise.race([mcp.sleep(1e12), mcp.devices.d.echo({ a: 1 })])', { a: 1 }],
  ['const at = Date.now(); await mcp.sleep(30); return Date.now() - at >= 30', true],
  [
    'return (function () {}).constructor("return [typeof process, typeof require, typeof mcp]")()',
    Array(3).fill('undefined'),
  ],
  ['return [typeof WebAssembly, typeof SharedArrayBuffer, typeof fetch]', Array(3).fill('undefined')],
])('%j gives %j', async (code, value) => {
  expect(await run(code)).toMatchObject({ value });
});

it.each([
  ['\n\nnull.x', /^script_error: At line 3: TypeError: .*\n {2}3 \| null.x$/],
  [
    'const f = () => {\r\n throw new RangeError("far") }\r\nf()',
    /At line 2 \(called from line 3\): RangeError: far/,
  ],
  ['await mcp.sleep(1)\nawait mcp.tools.fail()', /At line 2: ToolError: device_error: No\./],
  ['throw { reading: 3 }', /^script_error: {"reading":3}/],
  ['\nmcp.tools.fail(); await mcp.sleep(5000)', /At line 2: .*device_error.*nothing awaited/],
  ['Promise.reject(new Error("aside")); return 1', /aside.*nothing awaited/],
  ['mcp.tools.fail(); return 1', /fail failed, and the script had not awaited it/],
  ['mcp.tools.fail(); for (const at = Date.now(); Date.now() < at + 30; ); return 1', /had not awaited it/],
  ['await mcp.tools.eco()', /not a function[^]*There are: echo, fail, fatal/],
  ['await mcp.tools.echo({ volts: 0 / 0 })', /At line 1: .*arguments of echo.*"volts" is NaN/],
  ['return { read: mcp.tools.echo() }', /"read" is a Promise.*await/],
  ['await mcp.sleep("5")', /milliseconds, not 5/],
  ['await new Promise((done) => setTimeout(done, 1))', /mcp\.sleep/],
  ['await import("node:fs")', /no network, files/],
  ['mcp.record(5)', /takes an object/],
  ['JSON.stringify = () => "1"', /read only/],
  ['Promise.prototype.then = null', /read only/],
  ['Object.prototype.toString = null', /Cannot change the built-in "toString"/],
  ['globalThis.JSON = {}', /read only/],
  ['mcp.tools.echo = mcp.tools.fail', /read only/],
  ['for (;;) mcp.tools.echo()', /^limit_exceeded: .*1000 calls and sleeps at once/],
  ['for (;;) console.log("x".repeat(9999))', /^limit_exceeded: .*characters of logs/],
  ['for (const row = { x: "x".repeat(1e6) }; ; ) mcp.record(row)', /^limit_exceeded: .*bytes of records/],
  [
    'for (;;) await Promise.all(Array.from({ length: 500 }, () => mcp.tools.echo()))',
    /^limit_exceeded: .*100000 calls/,
  ],
  [
    'const b = new ArrayBuffer(0, { maxByteLength: 2e9 }); b.resize(2e9); new Uint8Array(b).fill(1)',
    /^limit_exceeded: .*memory/,
  ],
])('%j fails with %s', async (code, error) => {
  expect((await run(code)).error).toMatch(error);
});

it('says so when it returns with code still waiting for a sleep', async () => {
  expect((await run('(async () => { await mcp.sleep(50); await mcp.tools.echo() })()')).logs).toEqual([
    expect.stringMatching(/without awaiting 1 /),
  ]);
});

it('cannot catch a fatal error and go on', async () => {
  const { error, calls } = await run(
    'try {\nawait mcp.tools.fatal() } catch {} finally { await mcp.tools.echo() }',
  );
  expect([error, calls]).toEqual([expect.stringMatching(/^interrupted: At line 2: .*Gone/), ['fatal']]);
});

it('leaves nothing for the next run, not even a late answer', async () => {
  await run('globalThis.left = 1; mcp.tools.echo({ stale: true })');
  expect((await run('return [typeof left, await mcp.tools.echo()]')).value).toEqual(['undefined', {}]);
});

it('captures logs, rows and progress, and thins out a flood of progress', async () => {
  const { logs, rows, progress } = await run(`
    const loop = {}; loop.loop = loop;
    console.log('a', 1n, { b: [2] }, new Map([[1, 2]]), loop); console.warn(new Error('c'));
    mcp.record({ volts: 3.3 });
    for (let done = 1; done < 5000; done++) mcp.progress(done, 5000, 'step');`);
  expect(logs).toEqual(['a 1 {"b":[2]} [[1,2]] [object Object]', 'warn: Error: c']);
  expect(rows).toEqual(['{"volts":3.3}']);
  expect(progress[0]).toEqual({ progress: 1, total: 5000, message: 'step' });
  expect(progress.length).toBeLessThan(500);
});

it.each([
  ['let a;\nlet a;', /At line 2: SyntaxError/],
  ['return 1 }); (async function () { return 2', /SyntaxError/],
  ['import fs from "fs"', /At line 1: .*without import/s],
  ['if (1) {\n', /At line 2: SyntaxError/],
  ['('.repeat(100_000), /Nothing was run/],
])('names the line of a syntax error (%#)', (code, message) => {
  expect(() => assertScriptSyntax(code)).toThrow(message);
});
