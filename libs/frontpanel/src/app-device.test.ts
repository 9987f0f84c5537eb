import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { QUIET_HOST } from '../test/quiet-host.ts';
import { Cancellation } from '#contracts/cancellation';
import type { Progress } from '#contracts/tools';
import { Scratch } from '../test/scratch.js';
import { type AppDeviceOptions, createAppDevice } from './app-device.js';

const scratch = new Scratch();
afterAll(() => scratch.remove());
afterEach(() => vi.unstubAllEnvs());

/** An app whose tool `run` runs the code that the test sends. */
const PROBE = {
  'frontpanel-app.json': { name: 'Probe', main: 'main.ts', permissions: { mcp: { bindings: true } } },
  'mcp.json': { tools: ['run', 'spare'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
  'main.ts': `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { WorkQueue } from 'benchgate/app';
    const { mcp, deviceManager } = window.FrontPanelAPI;
    const device = await deviceManager.openDevice(FrontPanelEnv.targetDeviceSerialNumbers[0]);
    const port = await device.getFPGADataPortClassic();
    const queue = new WorkQueue();
    const never = new Promise(() => {});
    mcp.useWorkQueue(queue);
    mcp.register('run', ({ code }: { code: string }, { progress }) => eval('(async () => {' + code + '})()'));
    mcp.ready();`,
};

async function start(files: object = {}, options: Partial<AppDeviceOptions> = {}) {
  const logFile = scratch.newPath();
  const lines: string[] = [];
  const states: string[] = [];
  const device = await createAppDevice({
    name: 'probe',
    packagePath: scratch.writeFolder(
      { ...PROBE, ...files },
      join(scratch.newPath(), 'node_modules', 'probe'),
    ),
    board: { serial: 'SIM', simulated: true, logFile },
    log: (line) => lines.push(line),
    ...options,
  });
  onTestFinished(() => device.close());
  await device.start({ ...QUIET_HOST, changed: () => states.push(device.descriptor.state) });
  return {
    device,
    lines,
    states,
    run: async (code: string, onProgress: (progress: Progress) => void = () => {}) =>
      JSON.parse(await device.call('run', { code }, { onProgress, cancellation: new Cancellation() })),
    toolNames: () => device.descriptor.tools.map(({ name }) => name),
    boardChanges: () => (existsSync(logFile) ? readFileSync(logFile, 'utf8').split('\n').length - 1 : 0),
    reaches: (state: string) => expect.poll(() => device.descriptor.state).toBe(state),
  };
}

/** A process whose parent has died may stay a zombie where nothing reaps it. */
function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

const TRIGGER = 'await port.activateTriggerIn(0x40, 1);';

describe('the app API', () => {
  it('runs TypeScript from below node_modules without noise, and answers each caller', async () => {
    const { run, lines } = await start();
    const numbers = Array.from({ length: 100 }, (_, index) => index);
    const calls = numbers.map((n) => run(`await sleep(${n % 7}); return queue.post(async () => ${n})`));
    expect(await Promise.all(calls)).toEqual(numbers);
    await run('console.error("last")');
    await expect.poll(() => lines).toEqual(['last']);
  });

  it('publishes the registered tools, and later changes together', async () => {
    const { device, run, toolNames, states } = await start();
    expect(toolNames()).toEqual(['run']);
    await expect(device.call('spare', {}, { cancellation: new Cancellation() })).rejects.toMatchObject({
      code: 'device_unavailable',
    });
    await run('mcp.register("spare", () => 1); mcp.unregister("run")');
    expect(toolNames()).toEqual(['spare']);
    expect(states).toEqual(['ready', 'ready']);
  });

  it('refuses undeclared and duplicate names, and survives a refusal that nobody awaits', async () => {
    const { run, lines } = await start();
    const attempts = '[mcp.register("other", sleep), mcp.register("run", sleep), mcp.unregister("spare")]';
    expect(
      await run(`return Promise.all(${attempts}.map((attempt) => attempt.catch(({ name }) => name)))`),
    ).toEqual(['UndeclaredToolError', 'DuplicateToolError', 'UnregisteredToolError']);
    await run('mcp.register("other", sleep)');
    await expect.poll(() => lines.join()).toContain('"other" is not declared');
    expect(await run('return 1')).toBe(1);
  });

  it('lets an app register a tool that was left out', async () => {
    const { device, run, toolNames } = await start({
      'mcp.json': { tools: [PROBE['mcp.json'].tools[0], { name: 'broken' }] },
    });
    await run('await mcp.register("broken", sleep)');
    expect(toolNames()).toEqual(['run']);
    expect(device.descriptor.detail).toContain('Left out the tool "broken"');
  });

  it('gives an app without permissions.mcp no tools and no API', async () => {
    const { device, lines } = await start({
      'frontpanel-app.json': { name: 'Probe' },
      'main.js': 'import "benchgate/app"; console.log(typeof FrontPanelAPI.mcp);',
    });
    expect(device.descriptor).toMatchObject({ state: 'ready', tools: [], permissions: { bindings: false } });
    await expect.poll(() => lines).toEqual(['undefined']);
  });

  it('P8: opens only the configured serial number', async () => {
    const { run } = await start();
    for (const serial of ['', 'OTHER']) {
      await expect(run(`await deviceManager.openDevice("${serial}")`)).rejects.toMatchObject({
        code: 'device_error',
        message: expect.stringContaining('may open only board SIM'),
      });
    }
  });

  it("keeps the edge's secrets from the app", async () => {
    for (const name of ['BENCHGATE_TOKEN', 'DATABASE_URL', 'PGPASSWORD']) vi.stubEnv(name, 'hush');
    const environment = await (await start()).run('return process.env');
    expect(environment.PATH).toBe(process.env.PATH);
    expect(Object.values(environment)).not.toContain('hush');
  });

  it('P7: bounds floods of progress and output', async () => {
    const { run, lines } = await start();
    const reports: Progress[] = [];
    await run('for (let i = 0; i < 1e4; i++) progress({ progress: i, total: 1e4 })', (p) => reports.push(p));
    expect(reports[1]).toEqual({ progress: 1, total: 1e4 });
    expect(reports.length).toBeLessThan(200);
    await run('console.log("x".repeat(1e5) + "\\nline".repeat(1e4))');
    await expect.poll(() => lines.join()).toContain('dropped');
    expect(lines[0]).toHaveLength(2000);
    expect(lines.length).toBeLessThan(1000);
  });
});

describe('failures', () => {
  it('keeps the declared tools of an app that does not start, and says why', async () => {
    const { device, run, toolNames } = await start({ 'main.ts': 'throw new Error("No pod on port A.")' });
    expect(device.descriptor).toMatchObject({
      state: 'failed',
      detail: 'The app did not start: No pod on port A.',
    });
    expect(toolNames()).toEqual(['run', 'spare']);
    await expect(run('')).rejects.toMatchObject({ code: 'device_unavailable' });
  });

  it.each([
    ['process.kill(process.pid, "SIGKILL")', 'SIGKILL'],
    ['process.exit(3)', 'exit code 3'],
    ['setImmediate(() => { throw new Error("boom") })', 'crashed: boom'],
  ])('P3: after `%s` the outcome is unknown, and the restarted app repeats nothing', async (crash, cause) => {
    const { run, reaches, toolNames, boardChanges } = await start();
    await expect(run(`${TRIGGER} ${crash}; await never`)).rejects.toMatchObject({
      code: 'outcome_unknown',
      message: expect.stringContaining(cause),
    });
    expect(toolNames()).toEqual(['run']);
    await expect(run(TRIGGER)).rejects.toMatchObject({ code: 'device_unavailable' });
    await reaches('ready');
    expect(await run('return 1')).toBe(1);
    expect(boardChanges()).toBe(1);
  });

  it('P7: abandons an app that spins, and tells sent calls from unsent ones', async () => {
    const { device, run, reaches, boardChanges } = await start();
    const pid = await run('return process.pid');
    const sent = run(`${TRIGGER} for (;;);`).catch((error) => error.code);
    await expect.poll(boardChanges).toBe(1);
    const unsent = run(TRIGGER).catch((error) => error.code);
    device.abandon('a call outlived its deadline');
    expect([await sent, await unsent]).toEqual(['outcome_unknown', 'device_unavailable']);
    await reaches('ready');
    expect([isRunning(pid), boardChanges()]).toEqual([false, 1]);
  });

  it('lets queued work finish when it is closed', async () => {
    const { device, run, boardChanges } = await start();
    const pid = await run('return process.pid');
    const call = run(
      `return queue.post(async () => { ${TRIGGER} await sleep(50); ${TRIGGER} return "done" })`,
    );
    await device.close();
    expect([await call, boardChanges(), isRunning(pid)]).toEqual(['done', 2, false]);
    await expect(run(TRIGGER)).rejects.toMatchObject({ code: 'device_unavailable' });
  });

  it("outlives a Ctrl-C, but not its edge's SIGKILL, even while it spins", async () => {
    const built = new URL('../../../dist/libs/frontpanel/src/app-device.js', import.meta.url);
    const options = {
      name: 'probe',
      packagePath: scratch.writeFolder(PROBE),
      board: { serial: 'S', simulated: true },
    };
    const script = `
      const { createAppDevice } = await import('${built.href}');
      const device = await createAppDevice({ ...${JSON.stringify(options)}, log: console.log });
      await device.start({ folder: '', changed() {}, wasReset() {}, show() {}, isResuming() {}, holdId() {} });
      process.on('SIGINT', () => device.call('run', { code: 'console.log("spinning"); for (;;);' }, { cancellation: {} }));
      console.log(await device.call('run', { code: 'return process.pid' }, { cancellation: {} }));`;
    const edge = spawn(process.execPath, ['--input-type=module', '-e', script], { detached: true });
    onTestFinished(() => void edge.kill('SIGKILL'));
    const output = createInterface(edge.stdout)[Symbol.asyncIterator]();
    const appPid = Number((await output.next()).value);

    process.kill(-Number(edge.pid), 'SIGINT');
    expect((await output.next()).value).toBe('spinning');
    expect(isRunning(appPid)).toBe(true);
    edge.kill('SIGKILL');
    await expect.poll(() => isRunning(appPid)).toBe(false);
  });
});

describe('a real board', () => {
  const library = scratch.compileFakeSdk();
  function startNative(serial: string, unpluggedMarker = scratch.newPath(), path = library) {
    vi.stubEnv('BENCHGATE_FRONTPANEL_LIB', path);
    vi.stubEnv('okFP_FAKE_UNPLUGGED', unpluggedMarker);
    return start({}, { board: { serial, simulated: false } });
  }

  it('is awaited, used, lost in mid-call, and lost while idle', async () => {
    const marker = scratch.newPath();
    writeFileSync(marker, '');
    const { device, run, reaches, states } = await startNative('LOOPBACK01', marker);
    expect(device.descriptor.detail).toContain('not connected (boards seen: none)');
    rmSync(marker);
    await reaches('ready');

    const unplug = `(await import('node:fs')).writeFileSync(${JSON.stringify(marker)}, '');`;
    await expect(run(unplug + TRIGGER)).rejects.toMatchObject({ code: 'outcome_unknown' });
    rmSync(marker);
    await reaches('ready');

    writeFileSync(marker, '');
    await reaches('unplugged');
    expect(states.slice(0, 5)).toEqual(['unplugged', 'ready', 'unplugged', 'ready', 'unplugged']);
  });

  it('P8: is not given to the app if its serial number is wrong', async () => {
    const { device } = await startNative('IMPOSTOR01');
    expect(device.descriptor).toMatchObject({
      state: 'unplugged',
      detail: expect.stringContaining('STRANGER01'),
    });
  });

  it("fails with the loader's error if the library does not load", async () => {
    const { device } = await startNative('LOOPBACK01', undefined, scratch.newPath());
    expect(device.descriptor).toMatchObject({
      state: 'failed',
      detail: expect.stringMatching(/No such file/i),
    });
  });
});
