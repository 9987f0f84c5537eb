import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import ts from 'typescript';
import { describe, expect, it } from 'vitest';
import { writeCodeApp } from '../support/code-app.ts';
import { Command, ROOT } from '../support/command.ts';
import { holdingLab } from '../support/holding-lab.ts';
import { COUNTERS, PROBE } from '../support/lab.ts';
import { CLIENTS, postMcp, textOf, toolCall } from '../support/mcp-clients.ts';
import { until } from '../support/scratch.ts';

const FFTSCOPE = { name: 'fftscope', app: `${ROOT}examples/apps/fftscope`, simulate: true };
const context = holdingLab(
  { env: { BENCHGATE_JOB_AFTER_MS: '2000' } },
  {
    one: [[PROBE, FFTSCOPE]],
    twins: [[PROBE, { ...PROBE, name: 'twin' }, { ...COUNTERS, deny: ['counter1_reset'] }]],
    half: [[PROBE, { ...PROBE, name: 'closed', deny: ['script'] }]],
  },
);
const { user, watch } = context;
const script = (code: string, token: string, more = {}) =>
  context.lab.script(code, { bench: 'one', ...more }, token);
const fileWith = (name: string, text: string | Buffer): string => {
  const path = join(context.lab.scratch.folder(), name);
  writeFileSync(path, text);
  return path;
};

it.each(CLIENTS)(
  'gives the value, then the logs, and records each call under the run, in $era',
  async ({ connect, sdk }) => {
    const { name, token } = await user();
    const client = await connect(context.lab, token);
    const code = `console.log('from', mcp.args.n); mcp.progress(1, 2);
    await mcp.tools.probe__mark({ n: mcp.args.n });
    await mcp.tools.mark({ n: 'x' }).catch(({ code }) => console.warn(code));
    return mcp.tools.echo({ done: true });`;
    const progress = [];
    const result = await client.call(
      'run_javascript',
      { bench: 'one', code, args: { n: 7 } },
      { onprogress: (each) => progress.push(each) },
    );
    expect(result).toMatchObject({ structuredContent: { done: true }, _meta: { bench: 'one' } });
    expect(result.content[1].text).toBe('from 7\nwarn: invalid_arguments');
    expect(progress).toMatchObject([{ progress: 1, total: 2 }]);
    const step = {
      user: name,
      client: `${sdk}/1`,
      via: 'mcp',
      bench: 'one',
      device: 'probe',
      parent: result._meta.callId,
    };
    expect((await context.lab.rest('GET /audit', undefined, token)).entries.toReversed()).toMatchObject([
      { id: result._meta.callId, tool: 'run_javascript', arguments: { code, args: { n: 7 } }, outcome: 'ok' },
      { ...step, tool: 'probe__mark', arguments: { n: 7 }, risk: 'write', outcome: 'ok', detail: '7' },
      { ...step, tool: 'probe__mark', outcome: 'invalid_arguments' },
      { ...step, tool: 'probe__echo', risk: 'read-only', outcome: 'ok' },
    ]);
    expect((await context.lab.rest('GET /audit?parent=none', undefined, token)).entries).toHaveLength(1);
    expect((await context.lab.rest('GET /audit/verify')).problems).toEqual([]);
  },
);

it('an error has its line, the calls made and the logs; a syntax error takes no hold', async () => {
  const { token } = await user();
  expect((await script('\nlet;;)', token)).error.message).toMatch(/^At line 2: SyntaxError/);
  expect((await context.benches.one.status()).hold).toBeUndefined();
  const { error } = await script(
    'await mcp.tools.mark({ n: 1 });\nconsole.log("so far");\nthrow new Error("too hot")',
    token,
  );
  expect(error).toMatchObject({
    code: 'script_error',
    message: expect.stringMatching(
      /^At line 3: Error: too hot\n.*made 1 call.*1\. probe: mark {"n":1}: ok\nLogs:\nso far$/s,
    ),
  });
});

describe('P8: names', () => {
  it('never picks a bench, and then follows the hold', async () => {
    const { token } = await user();
    expect((await context.lab.script('', {}, token)).error).toMatchObject({
      code: 'ambiguous_target',
      message: expect.stringMatching(/half, one, twins/),
    });
    await context.lab.reserve({ bench: 'twins' }, token);
    expect((await context.lab.script('', {}, token)).bench).toBe('twins');
  });

  it('leaves out what fits two devices, even if one of them refuses scripts', async () => {
    const { token } = await user();
    const code =
      'return [Object.keys(mcp.devices), "mark" in mcp.tools, "probe__mark" in mcp.tools, "counter1_read" in mcp.tools]';
    expect((await script(code, token, { bench: 'twins' })).result).toEqual([
      ['probe', 'twin', 'counters'],
      false,
      false,
      true,
    ]);
    expect((await script(code, token, { bench: 'half' })).result).toEqual([['probe'], false, false, false]);
    expect((await script(code, token, { bench: 'twins/twin' })).result).toEqual([
      ['twin'],
      true,
      true,
      false,
    ]);
    expect((await script('await mcp.tools.mark({ n: 1 })', token, { bench: 'twins' })).error.message).toMatch(
      /ambiguous.*mcp.devices\["twin"\].mark/,
    );
    const { callId } = await script('await mcp.devices.twin.mark({ n: 1 })', token, { bench: 'twins' });
    expect((await context.lab.rest(`GET /audit?parent=${callId}`)).entries).toMatchObject([
      { device: 'twin' },
    ]);
  });

  it('refuses a call that names another bench', async () => {
    const { token } = await user();
    expect((await script('return mcp.tools.echo({ bench: "one", a: 1 })', token)).result).toEqual({ a: 1 });
    expect((await script('return mcp.tools.echo({ bench: "half" })', token)).error.message).toMatch(
      /goes to one\/probe/,
    );
  });
});

describe('a script can do nothing that its caller cannot', () => {
  const keys = async (token: string, more = {}) =>
    (await script('return Object.keys(mcp.devices.probe)', token, more)).result;

  it('has only the tools of the token, role, policies and overrides', async () => {
    expect(await keys((await user({ tools: ['probe__mark'] })).token)).toEqual(['mark']);
    await context.lab.rest('POST /reservations/force-release', { bench: 'one', reason: 'next' });
    const { name, token } = await user({ danger: 'deny' });
    expect(await keys((await user({}, 'viewer')).token)).toEqual(['echo', 'count', 'voltage']);
    expect(await keys(token, { read_only: true })).toEqual(['echo', 'count', 'voltage']);
    expect((await context.benches.one.status()).hold).toBeUndefined();
    await context.lab.rest('POST /policies', {
      effect: 'deny',
      user: name,
      tools: ['soak', 'retire_*', 'hang'],
    });
    expect(await keys(token)).toEqual(['mark', 'echo', 'count', 'voltage']);
    expect((await script('return "counter1_reset" in mcp.tools', token, { bench: 'twins' })).result).toBe(
      false,
    );
  });

  it('is refused by a manifest, bench.yaml, an override or a policy, and then not listed', async () => {
    const { lab } = context;
    const { name, token } = await user({ benches: ['half', 'plain'] });
    const isListed = async () =>
      (await lab.rest('GET /tools', undefined, token)).tools.some((tool) => tool.name === 'run_javascript');
    const refusal = async (bench: string) => (await script('', token, { bench })).error?.message;
    await lab.addBench('plain', [{ name: 'code', app: writeCodeApp(lab.scratch), simulate: true }]);
    expect(await refusal('plain')).toMatch(/manifest of code does not permit scripts/);
    expect(await refusal('half/closed')).toMatch(/bench.yaml denies "script"/);
    await lab.rest('POST /overrides/half/probe', { deny: ['script'] });
    expect([await refusal('half'), await isListed()]).toEqual([
      expect.stringMatching(/admin's override/),
      false,
    ]);
    await lab.rest('DELETE /overrides/half/probe');
    expect(await isListed()).toBe(true);
    expect(
      (await lab.rest('POST /policies', { effect: 'deny', user: name, tools: ['run_javascript'] })).unmatched,
    ).toEqual([]);
    expect(await refusal('half')).toMatch(/policy .* denies it/);
    await lab.rest('DELETE /benches/plain');
  });

  it('needs the hold, and with a JWT its name', async () => {
    const [{ token }, other] = [await user(), await user()];
    await context.lab.reserve({ bench: 'one' }, other.token);
    expect((await script('', token)).error.code).toBe('bench_reserved');
    const jwt = (await context.lab.rest('POST /tokens/exchange', { tools: ['probe__*'] }, other.token)).token;
    const response = await postMcp(context.lab, toolCall(1, 'run_javascript', { code: '', bench: 'one' }), {
      authorization: `Bearer ${jwt}`,
    });
    expect(textOf((await response.json()).result)).toMatch(/^forbidden/);
  });

  it("keeps to the token's rate, in order", async () => {
    const [{ token }, marks] = [await user({ rate: 20 }), watch('one')];
    const code =
      'const at = Date.now(); await Promise.all(Array.from({ length: 31 }, (_, n) => mcp.tools.mark({ n }))); return Date.now() - at';
    const { jobId } = await script(code, token, { background: true });
    expect((await context.lab.jobEnd(jobId, token)).result).toBeGreaterThanOrEqual(490);
    expect(marks()).toEqual([...Array(31).keys()]);
  });

  it("passes on only its caller's artifacts", async () => {
    const { lab } = context;
    const [{ token }, other] = [await user(), await user()];
    const manifest = { permissions: { mcp: { bindings: true, script: true } } };
    await lab.addBench('files', [
      { name: 'code', app: writeCodeApp(lab.scratch, { manifest }), simulate: true },
    ]);
    const read = (file: string) =>
      script(
        'return mcp.tools.run({ file: mcp.args.file, code: "return String(Buffer.from(await readArtifact(args.file)))" })',
        token,
        { bench: 'files', args: { file } },
      );
    expect((await read((await lab.upload('mine', token)).sha256)).result).toBe('mine');
    expect((await read((await lab.upload('theirs', other.token)).sha256)).error.message).toMatch(/not_found/);
    await lab.rest('DELETE /benches/files');
  });
});

it('under "ask", a dangerous call needs the run confirmed, for this source, arguments and bench, once', async () => {
  const { lab } = context;
  const [{ token, session }, marks] = [await lab.person('asker'), watch('one')];
  const code = 'await mcp.tools.mark({ n: 1 });\nawait mcp.devices.probe.erase(mcp.args);';
  const run = (more = {}, source = code) => script(source, token, { args: { n: 2 }, ...more });
  const [, id] = /confirmations\/(\S+)/.exec((await run()).error.message);
  expect((await lab.cli(['confirmation', 'list'], token)).stdout).toMatch(
    /"dangerous":\["probe\/erase"\].*\n +1 \| await.*\n +2 \| await/,
  );
  expect(
    (await lab.rest(`POST /confirmations/${id}/accept`, { tools: ['*'] }, session)).error.message,
  ).toMatch(/one run/);
  await lab.rest(`POST /confirmations/${id}/accept`, {}, session);
  for (const other of [run({ args: { n: 3 } }), run({ bench: 'half' }), run({}, `${code} `)])
    expect((await other).error.code).toBe('confirmation_required');
  expect(marks()).toEqual([]);
  const { callId } = await run();
  expect((await run()).error.code).toBe('confirmation_required');
  expect((await lab.rest(`GET /audit?id=${callId}`)).entries).toMatchObject([
    { risk: 'dangerous', confirmation: id },
  ]);

  const { error } = await script(
    'try { await mcp.tools["era" + "se"]({ n: 4 }) } catch {} await mcp.tools.mark({ n: 5 })',
    token,
  );
  expect(error.code).toBe('confirmation_required');
  expect(marks()).toEqual([1, 2]);
});

it("locks the devices that it uses against other writes, its owner's too", async () => {
  const { lab } = context;
  const [{ token }, marks] = [await user(), watch('twins')];
  const { jobId } = await script('await mcp.devices.probe.mark({ n: 1 }); await mcp.sleep(2e4)', token, {
    bench: 'twins',
    background: true,
  });
  await until('the first mark', () => marks().length > 0);
  const direct = (tool: string, device: string) =>
    lab.codeOf(tool, { n: 2, bench: `twins/${device}` }, token);
  expect([
    await direct('probe__mark', 'probe'),
    await direct('probe__echo', 'probe'),
    await direct('probe__mark', 'twin'),
  ]).toEqual(['device_busy', 'ok', 'ok']);
  expect(
    (await script('await mcp.devices.probe.mark({ n: 3 })', token, { bench: 'twins' })).error.message,
  ).toContain(`device_busy: Job ${jobId}`);
  await lab.call('cancel_job', { job_id: jobId }, token);
  expect(await lab.jobEnd(jobId, token)).toMatchObject({ state: 'cancelled' });
  expect(await direct('probe__mark', 'probe')).toBe('ok');
});

it('calls left un-awaited end with the run: after a return they finish, after a throw they are dropped', async () => {
  const [{ token }, marks] = [await user(), watch('one')];
  const fire =
    '[1, 2, 3].forEach(async (n) => { await mcp.tools.mark({ n, ms: 300 }); await mcp.tools.mark({ n: 9 }) });';
  expect(
    await script(`${fire} return 0`, token, { background: true }).then(({ jobId }) =>
      context.lab.jobEnd(jobId, token),
    ),
  ).toMatchObject({
    result: 0,
    logs: expect.stringMatching(/without awaiting 3/),
  });
  expect(marks()).toEqual([1, 2, 3]);
  expect((await script(`${fire} throw 0`, token)).error.message).toMatch(/"n":3.*: cancelled/);
  expect(marks()).toEqual([1, 2, 3, 1]);
  expect(
    (await script('mcp.tools.mark({ n: 4, ms: 200 }); mcp.tools.voltage({ value: "x" })', token)).error
      .message,
  ).toMatch(/voltage failed, and the script had not awaited it/);
});

it('a long run becomes a job, whose records can be read while it runs', async () => {
  const { lab } = context;
  const { token } = await user();
  const code = `for (let n = 1; n <= 3; n++) { mcp.record({ n, volts: n / 2 }); mcp.progress(n, 4) }
    await mcp.sleep(5000);
    mcp.record({ n: 4, note: '=cmd()', ok: false }); console.log('end'); return 4`;
  const { jobId } = await script(code, token);
  const running = await until('records', async () => {
    const job = await lab.rest(`GET /jobs/${jobId}`, undefined, token);
    return job.records?.bytes && job;
  });
  expect(running).toMatchObject({
    state: 'running',
    tool: 'run_javascript',
    progress: { progress: 3, total: 4 },
  });
  const { artifact_id } = running.records;
  const read = async (more: object) =>
    (await lab.call('read_artifact', { artifact_id, ...more }, token)).result;
  expect((await read({ path: 'volts', count: 3, stats: true })).channels[0].stats).toMatchObject({
    mean: 1,
    max: 1.5,
  });
  const narrow = (await lab.rest('POST /tokens', { name: 'narrow', tools: ['probe__echo'] }, token)).token;
  expect((await lab.rest(`GET /jobs/${jobId}`, undefined, narrow)).error.code).toBe('not_found');

  expect(await lab.jobEnd(jobId, token)).toMatchObject({
    state: 'done',
    result: 4,
    logs: 'end',
    records: { artifact_id },
  });
  expect((await read({ path: 'volts' })).channels[0].values).toEqual([0.5, 1, 1.5, null]);
  const table = parse(await (await lab.download(artifact_id, 'format=csv', token)).text(), { bom: true });
  expect([table[0], table[4]]).toEqual([
    ['n', 'volts', 'note', 'ok'],
    ['4', '', "'=cmd()", 'false'],
  ]);
  expect(await (await lab.download(artifact_id, 'format=json', token)).json()).toHaveLength(4);
});

it('saved scripts have versions and parameters, run on any bench, and belong to their author', async () => {
  const { lab } = context;
  const [author, other] = [await user(), await user()];
  const parameters = { type: 'object', properties: { n: { type: 'integer', maximum: 9, default: 5 } } };
  const save = (code: string, token = author.token) =>
    lab.call('save_script', { name: 'Step', code, parameters }, token);
  const first = 'return mcp.devices.probe.mark(mcp.args)';
  const versions = [await save(first), await save(first), await save('return 2')];
  expect(versions.map(({ result }) => result.version)).toEqual([1, 1, 2]);
  expect([(await save('return 3', other.token)).error.code, (await save('(')).error.code]).toEqual([
    'forbidden',
    'script_error',
  ]);
  const run = (more: object) =>
    lab.call('run_javascript', { script: 'step@1', bench: 'half', ...more }, other.token);
  const { result, callId } = await run({});
  expect([
    result,
    (await run({ bench: 'one', args: { n: 6 } })).result,
    (await run({ script: 'step' })).result,
  ]).toEqual([5, 6, 2]);
  expect((await run({ args: { n: 10 } })).error.message).toMatch(/must be <= 9/);
  expect((await run({ args: { m: 1 } })).error.message).toMatch(/"m" is not a known/);
  expect((await lab.cli(['script', 'list'], other.token)).stdout).toMatch(/step +2 /);
  expect((await lab.cli(['script', 'remove', 'step'], author.token)).code).toBe(0);
  expect((await run({})).error.code).toBe('not_found');
  expect((await save('return 3')).result.version).toBe(3);
  expect((await lab.rest(`GET /audit?id=${callId}`)).entries[0].arguments).toMatchObject({
    script: 'step@1',
    code: first,
  });
});

describe('benchgate script', () => {
  const SWEEP = `${ROOT}examples/scripts/tone-sweep.js`;

  it('runs the example as a regression test, and writes its records even when it fails', async () => {
    const { token } = await user();
    const passed = await context.lab.cli(['script', 'run', SWEEP, '--bench', 'one', '--json'], token);
    expect([passed.code, JSON.parse(passed.stdout).points]).toEqual([0, 6]);
    const out = join(context.lab.scratch.folder(), 'levels.csv');
    const failed = await context.lab.cli(
      ['script', 'run', SWEEP, '{"toleranceDb":-1}', '--records', out],
      token,
    );
    expect(failed).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/script_error: At line 21: Error: A level/),
    });
    expect(
      parse(readFileSync(out), { bom: true, columns: true }).map(({ dbfs }) => Math.round(dbfs)),
    ).toEqual(Array(6).fill(-6));
  });

  it('runs nothing if the records cannot be written', async () => {
    const [{ token }, marks] = [await user(), watch('one')];
    const args = ['script', 'run', fileWith('a.js', 'await mcp.tools.mark({ n: 1 })'), '--bench', 'one'];
    const { stderr } = await context.lab.cli(
      [...args, '--records', join(context.lab.scratch.folder(), 'no/a.csv')],
      token,
    );
    expect([stderr, marks()]).toEqual([expect.stringMatching(/Cannot make/), []]);
  });

  it('takes a file as Windows saves it, or says why not', async () => {
    const { token } = await user();
    const text = '\uFEFF#!/bin/benchgate\r\n\r\nreturn `é\r\n`\r\n';
    expect((await context.lab.cli(['script', 'save', fileWith('Windows.JS', text)], token)).stdout).toBe(
      'Saved as windows@1.\n',
    );
    expect((await context.lab.cli(['script', 'run', 'windows', '--bench', 'one'], token)).stdout).toBe(
      '"é\\n"\n',
    );
    expect(
      (await context.lab.cli(['script', 'run', fileWith('wide.js', Buffer.from(text, 'utf16le'))], token))
        .stderr,
    ).toMatch(/utf-8/);
    expect((await context.lab.cli(['script', 'run', fileWith('none.js', '\r\n')], token)).stderr).toMatch(
      /is empty/,
    );
  });

  it('stops the script when it is interrupted', async () => {
    const [{ token }, marks] = [await user(), watch('one')];
    const file = fileWith(
      'long.js',
      'await mcp.tools.mark({ n: 1 }); mcp.progress(1, 2, "waiting"); await mcp.sleep(5e4)',
    );
    const command = new Command(['script', 'run', file, '--bench', 'one', '--timeout', '1m'], {
      BENCHGATE_URL: context.lab.url,
      BENCHGATE_TOKEN: token,
    });
    await until('progress', () => command.stderr.includes('1/2 waiting'));
    expect([await command.stop('SIGINT'), marks()]).toEqual([1, [1]]);
    expect(command.stderr).toMatch(/interrupted: .*cancelled/);
  });

  it('prints declarations that accept right calls and refuse wrong ones', async () => {
    const { stdout } = await context.lab.cli(['script', 'types', '--bench', 'one']);
    const calls = `async function run() {
      const volts: number = (await mcp.tools.probe__voltage({ value: 1 })).value;
      await mcp.devices.fftscope.waveform_reset();
      await mcp.tools.mark({ n: 'one' });
      await mcp.tools.spectrum_set_mode({ mode: 'loud' });
      await mcp.tools.erase();
    }`;
    const options = { strict: true, types: [], lib: ['lib.es2022.d.ts'] };
    const program = ts.createProgram([fileWith('bench.d.ts', stdout), fileWith('calls.ts', calls)], options);
    expect(
      ts
        .getPreEmitDiagnostics(program)
        .map(({ file, start }) => file.getLineAndCharacterOfPosition(start).line + 1),
    ).toEqual([4, 5, 6]);
    const capabilities = async (id: string) => context.lab.call('get_capabilities', { instrument_id: id });
    expect((await capabilities('closed')).result).toMatchObject({
      bench: 'half',
      devices: [{ kind: 'probe', scripts: false }],
    });
    expect((await capabilities('probe')).error.code).toBe('ambiguous_target');
  });
});
