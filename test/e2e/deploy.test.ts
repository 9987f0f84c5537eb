import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Scratch as BoardScratch } from '../../libs/frontpanel/test/scratch.ts';
import { writeCodeApp } from '../support/code-app.ts';
import { BENCHGATE } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { holdingLab, SAFE, SAFE_PROBE } from '../support/holding-lab.ts';

const scratch = fileScratch();
const safeState = [{ tool: 'run', args: { code: `await port.writeRegister(0, ${SAFE} + VERSION)` } }];
const version = (number: number, start = '', manifest = {}) =>
  writeCodeApp(scratch, {
    start: `const VERSION = ${number}; ${start}`,
    manifest: { version: String(number), safeState, ...manifest },
  });

const CODE = { name: 'code', app: version(0), simulate: true, allowDeploy: true };
const site = holdingLab({}, { open: [[CODE, SAFE_PROBE]], closed: [[{ ...CODE, allowDeploy: false }]] });
const { user, watch } = site;

const app = (...args: string[]) => site.lab.cli(['app', ...args, '--bench', 'open']);
const running = async (token?: string) =>
  (await site.lab.call('code__peek', { bench: 'open', code: 'return VERSION' }, token)).result;

it('new, pack, deploy and a call work from an empty folder', async () => {
  const { lab } = site;
  const cwd = scratch.folder();
  const benchgate = (...args: string[]) =>
    JSON.parse(
      execFileSync(process.execPath, [BENCHGATE, ...args, '--json'], {
        cwd,
        encoding: 'utf8',
        env: { BENCHGATE_URL: lab.url, BENCHGATE_TOKEN: lab.tokens.admin, XDG_CACHE_HOME: cwd },
      }),
    );
  benchgate('app', 'new', 'blinker');
  benchgate('app', 'pack', 'blinker', '--out', 'blinker.fpp');
  const bench = await lab.addBench('mine', [
    {
      name: 'blinker',
      app: writeCodeApp(scratch, { manifest: { name: 'blinker' } }),
      simulate: true,
      allowDeploy: true,
    },
  ]);
  const { running: sha256, state } = benchgate('app', 'deploy', 'blinker.fpp', '--bench', 'mine');
  const [{ deployed }] = (await bench.status()).devices;
  const { name } = benchgate('tools').find(
    (tool) => tool.name.startsWith('blinker__') && tool.annotations.readOnlyHint,
  );
  expect([state, deployed, name]).toEqual(['done', sha256, expect.not.stringMatching(/peek/)]);
  expect(benchgate('call', name)).toBeDefined();
});

describe('a deployment', () => {
  it('waits for the holder, comes before the next in the queue, outlives a restart, and can be rolled back', async () => {
    const { lab, benches } = site;
    const [holder, next] = [await user(), await user()];
    await lab.reserve({ bench: 'open' }, holder.token);
    const { id } = await lab.reserve({ bench: 'open' }, next.token);
    const marks = watch('open');
    expect((await app('deploy', version(1), '--no-wait')).stdout).toMatch(
      `is waiting. ${holder.name} holds open.`,
    );
    await expect
      .poll(() =>
        readdirSync(join(benches.open.folder, 'state/apps/code')).filter((name) => /^\w{64}$/.test(name)),
      )
      .toHaveLength(1);
    expect([
      (await lab.rest('GET /benches/open/app?wait_seconds=1')).state,
      await running(holder.token),
      marks(),
    ]).toEqual(['waiting', 0, []]);
    await lab.release({}, holder.token);
    await lab.reservation(id, next.token, 'wait_seconds=30');
    expect([await running(next.token), marks().sort()]).toEqual([1, [SAFE, SAFE, SAFE, SAFE + 1]]);
    await lab.release({}, next.token);
    await expect
      .poll(async () => (await lab.rest('GET /audit?tool=switch_app&bench=open')).entries)
      .toMatchObject([
        {
          outcome: 'ok',
          client: 'deployed by admin',
          arguments: { from: null, to: expect.stringMatching(/^\w{64}$/) },
        },
      ]);

    await app('deploy', version(2));
    await benches.open.edge.stop('SIGKILL');
    await benches.open.start();
    const seen = [await running()];
    for (const flags of [[], ['--original']])
      seen.push(await app('rollback', ...flags).then(() => running()));
    expect(seen).toEqual([2, 1, 0]);
  });

  it.each([
    ['does not start', version(3, 'throw new Error("no pod")'), /earlier app is back.*no pod/],
    [
      'cannot make the bench safe',
      version(3, '', { safeState: [{ tool: 'run', args: { code: 'throw new Error("stuck")' } }] }),
      /earlier app is back.*stuck/,
    ],
    ['lacks its safe state', version(3, '', { safeState: [{ tool: 'off' }] }), /safeState cannot call off/],
    ['is of another kind', version(3, '', { name: 'Other' }), /of kind other/],
  ])('that %s leaves the earlier app running', async (_, folder, reason) => {
    const { code, stderr } = await app('deploy', folder);
    expect([code, stderr, await running(), (await site.benches.open.status()).state]).toEqual([
      1,
      expect.stringMatching(reason),
      0,
      'online',
    ]);
  });

  it('is refused by the edge if the package is not what its hash says, or is no package', async () => {
    const { lab } = site;
    const deploy = async (sha256: string) => {
      await lab.rest('PUT /benches/open/app', { sha256 });
      return (await lab.rest('GET /benches/open/app?wait_seconds=30')).detail;
    };
    const { sha256 } = await lab.upload('one');
    expect(await deploy(sha256)).toMatch(/ZIP/i);
    writeFileSync(join(lab.dataDir, 'artifacts', sha256), 'two');
    expect(await deploy(sha256)).toMatch(/does not have the hash/);
  });

  it('needs an admin, and the consent of bench.yaml, which the edge checks for itself', async () => {
    const { lab, benches } = site;
    expect(
      (await lab.cli(['app', 'deploy', version(4), '--bench', 'open'], (await user()).token)).stderr,
    ).toMatch(/^forbidden/);
    expect((await lab.cli(['app', 'deploy', version(4), '--bench', 'closed'])).stderr).toMatch(
      /allowDeploy: true/,
    );
    await app('deploy', version(4));
    await benches.open.edge.stop();
    benches.open.configure([{ ...CODE, allowDeploy: false }]);
    await benches.open.start();
    expect(await running()).toBe(0);
    await benches.open.edge.stop();
    benches.open.configure([CODE, SAFE_PROBE]);
    await benches.open.start();
    await app('rollback', '--original');
  });

  it('that is waiting is taken back by a rollback, which switches nothing', async () => {
    const { token } = await user();
    await site.lab.reserve({ bench: 'open' }, token);
    await app('deploy', version(6), '--no-wait');
    expect((await app('rollback')).code).toBe(0);
    await site.lab.release({}, token);
    expect(await running()).toBe(0);
  });

  it('quarantines a real board that is left with the gateware of an app that failed', async () => {
    const boards = new BoardScratch();
    scratch.defer(() => boards.remove());
    const env = { BENCHGATE_FRONTPANEL_LIB: boards.compileFakeSdk() };
    const bench = await site.lab.addBench(
      'flashed',
      [{ ...CODE, simulate: false, serial: 'LOOPBACK01' }],
      {},
      env,
    );
    await site.lab.cli([
      'app',
      'deploy',
      version(7, 'await load(9); throw new Error("late")'),
      '--bench',
      'flashed',
    ]);
    await expect.poll(async () => (await bench.status()).detail).toMatch(/another app's gateware/);
  });

  it('P9: does not hold up a Stop', async () => {
    const { lab } = site;
    const marks = watch('open');
    await app('deploy', version(5, 'await port.writeRegister(0, 5); await sleep(600_000);'), '--no-wait');
    await expect.poll(marks).toContain(5);
    expect((await lab.call('stop_bench', { bench: 'open' })).result.safe).toBe(true);
    expect([(await app('status')).stdout, marks().at(-1), await running()]).toEqual([
      expect.stringMatching(/failed.*The bench was stopped/),
      SAFE,
      0,
    ]);
  });
});
