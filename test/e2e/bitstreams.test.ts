import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { Scratch as BoardScratch } from '../../libs/frontpanel/test/scratch.ts';
import { writeCodeApp } from '../support/code-app.ts';
import { BENCHGATE } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { holdingLab, SAFE } from '../support/holding-lab.ts';

const scratch = fileScratch();
const boards = new BoardScratch();
afterAll(() => boards.remove());

// A design is known by its length in the board's log.
const [OWN, TONIGHT] = [11, 22];
const safeState = [
  {
    tool: 'run',
    args: { code: `if (globalThis.broken) throw new Error('broken'); await port.writeRegister(0, ${SAFE})` },
  },
];
const device = {
  name: 'code',
  app: writeCodeApp(scratch, { start: `await load(${OWN});`, manifest: { safeState } }),
  simulate: true,
};
const site = holdingLab({}, { ci: [[device]], twins: [[device, { ...device, name: 'twin' }]] });

const build = join(scratch.folder(), 'tonight.bit');
writeFileSync(build, Buffer.alloc(TONIGHT, 7));

function watchBoard() {
  const before = site.benches.ci.boardLog().length;
  // The host and then the app load a simulated board.
  return () =>
    site.benches.ci
      .boardLog()
      .slice(before)
      .map(({ length, value }) => length ?? value)
      .filter((step, index, all) => step !== all[index - 1]);
}

const reserve = async (flags: string[], code: string, scope: object = { danger: 'allow' }) =>
  site.lab.cli(
    ['reserve', ...flags, '--', process.execPath, BENCHGATE, 'call', 'code__run', JSON.stringify({ code })],
    (await site.user(scope)).token,
  );

it("runs the bench's app on the build for one reservation, records its hash, and restores the default", async () => {
  const board = watchBoard();
  const { code } = await reserve(
    ['--bench', 'ci', '--bitstream', build],
    `await port.writeRegister(0, 1); await load(33); await load(${OWN})`,
  );
  expect([code, board()]).toEqual([0, [TONIGHT, 1, 33, TONIGHT, SAFE, OWN, SAFE]]);
  await expect
    .poll(async () => (await site.lab.rest('GET /audit?risk=dangerous')).entries)
    .toMatchObject([
      { tool: 'restore_bitstream', outcome: 'ok' },
      {
        tool: 'use_bitstream',
        outcome: 'ok',
        bench: 'ci',
        arguments: { sha256: hash('sha256', Buffer.alloc(TONIGHT, 7)) },
      },
    ]);
});

it('a build that breaks the safe state quarantines nothing, once the default is back and safe', async () => {
  const board = watchBoard();
  await reserve(['--bench', 'ci', '--bitstream', build], 'globalThis.broken = true');
  expect([board(), (await site.benches.ci.status()).state]).toEqual([[TONIGHT, OWN, SAFE], 'online']);
});

it('the command does not run without the build', async () => {
  const empty = join(scratch.folder(), 'empty.bit');
  writeFileSync(empty, '');
  const board = watchBoard();
  for (const [flags, scope, reason] of [
    [['ci', '--bitstream', `${build}.missing`], undefined, /Cannot read/],
    [['ci', '--bitstream', empty], undefined, /does not run on that bitstream.*DoneNotHigh/],
    [['ci', '--bitstream', build], { danger: 'ask' }, /confirmation_required/],
    [['ci', '--bitstream', build], { danger: 'deny' }, /forbidden/],
    [['twins', '--bitstream', build], undefined, /--device/],
  ] as const)
    expect(await reserve(['--bench', ...flags], 'await port.writeRegister(0, 1)', scope)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(reason),
    });
  expect(board()).toEqual([0, OWN, SAFE]);
});

it('the build lasts through a restart of the edge and a Stop, and not into the next hold', async () => {
  const { lab, benches } = site;
  const { token } = await site.user({ danger: 'allow' });
  const { sha256 } = await lab.upload(Buffer.alloc(TONIGHT), token);
  await lab.call('use_bitstream', { bench: 'ci', sha256 }, token);
  const board = watchBoard();
  await benches.ci.edge.stop('SIGKILL');
  await benches.ci.start();
  await lab.call('stop_bench', { bench: 'ci' }, token);
  expect(board()).toEqual([TONIGHT, SAFE]);
  await benches.ci.edge.stop('SIGKILL');
  await lab.release({}, token);
  await benches.ci.start();
  expect(await lab.codeOf('code__run', { bench: 'ci', code: 'await port.writeRegister(0, 2)' })).toBe('ok');
  expect(board().slice(-3)).toEqual([OWN, SAFE, 2]);
});

it('a bench that was stopped gets its own design back all the same', async () => {
  const { lab } = site;
  const { token } = await site.user({ danger: 'allow' });
  const { sha256 } = await lab.upload(Buffer.alloc(TONIGHT), token);
  await lab.call('use_bitstream', { bench: 'ci', sha256 }, token);
  await lab.call('stop_bench', { until_resumed: true }, token);
  const board = watchBoard();
  await lab.release({}, token);
  expect(board()).toEqual([SAFE, OWN, SAFE]);
  await lab.rest('POST /resume', { bench: 'ci' }, await lab.adminSession());
});

it('an app that ends its start on a second design takes no build', async () => {
  await site.lab.addBench('staged', [
    { ...device, app: writeCodeApp(scratch, { start: 'await load(1); await load(2);' }) },
  ]);
  expect((await reserve(['--bench', 'staged', '--bitstream', build], '')).stderr).toMatch(/it loads several/);
});

it('a real board takes a build only if its app can put its own design back', async () => {
  const { lab } = site;
  const devices = [
    { name: 'loads', app: device.app, serial: 'UNLOADED01', safeState: [] },
    { name: 'flashed', app: writeCodeApp(scratch), serial: 'LOOPBACK01' },
  ];
  await lab.addBench('real', devices, {}, { BENCHGATE_FRONTPANEL_LIB: boards.compileFakeSdk() });
  const flags = ['--bench', 'real', '--bitstream', build, '--device'];
  expect((await reserve([...flags, 'flashed'], '')).stderr).toMatch(/could not be restored afterwards/);
  expect((await reserve([...flags, 'loads'], '')).stderr).toMatch(/real\/loads runs .*tonight.bit/);
});
