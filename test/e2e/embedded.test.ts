import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { Command, ROOT, run } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { Lab } from '../support/lab.ts';

const scratch = fileScratch();
const flushLog = join(scratch.folder(), 'flushes');
const flushCount = () => (existsSync(flushLog) ? readFileSync(flushLog).length : 0);
let lab: Lab;

beforeAll(async () => {
  const counter = join(scratch.folder(), 'count-flushes.cjs');
  writeFileSync(
    counter,
    `const fs = require('node:fs'), real = fs.fsyncSync;
     fs.fsyncSync = (fd) => { real(fd); fs.appendFileSync(${JSON.stringify(flushLog)}, '.'); };`,
  );
  lab = await Lab.start(scratch, { embedded: true, env: { NODE_OPTIONS: `--require ${counter}` } });
  await lab.addBench('lab-1');
});

it('P2: flushes to disk for each intent, and keeps them through a kill', async () => {
  const before = flushCount();
  const ids = [];
  for (let call = 0; call < 20; call++)
    ids.push((await lab.call('counters__counter2_step', { direction: 'up' })).callId);
  expect(flushCount() - before).toBeGreaterThanOrEqual(20);

  await lab.gateway.stop('SIGKILL');
  await lab.startGateway();
  const steps = async () =>
    (await lab.history()).filter(({ tool }) => tool.endsWith('step')).map(({ id, outcome }) => [id, outcome]);
  await expect.poll(steps).toEqual(ids.toReversed().map((id) => [id, 'ok']));
});

it('prints tokens on a new database only', async () => {
  expect((await lab.gateway.ready()).tokens).toEqual({});
});

it('keeps a second gateway, and a backup, out of its folder', async () => {
  const backup = await run(['backup', join(scratch.folder(), 'backup'), '--data-dir', lab.dataDir]);
  expect(backup).toMatchObject({ code: 1, stderr: expect.stringMatching(/Stop it first/) });
  const second = await run(['gateway', '--port', '0', '--data-dir', lab.dataDir]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringMatching(/Another gateway is using/) });
});

it('serves one bench with `up`, over HTTPS under its own CA', async () => {
  const config = `${ROOT}examples/benches/fpga-2.yaml`;
  const up = new Command([
    'up',
    '--config',
    config,
    '--tls',
    '--json',
    '--port',
    '0',
    '--data-dir',
    scratch.folder(),
  ]);
  scratch.defer(() => up.stop('SIGKILL'));
  const { url, caFile, tokens } = await up.ready();
  const env = { BENCHGATE_URL: url, BENCHGATE_TOKEN: tokens.admin };
  const call = ['call', 'counters__counter2_read'];
  expect(url).toMatch(/^https:/);
  expect((await run(call, env)).stderr).toMatch(/NODE_EXTRA_CA_CERTS/);
  expect(await run(call, { ...env, NODE_EXTRA_CA_CERTS: caFile })).toMatchObject({ code: 0, stdout: '0\n' });
  expect(await up.stop()).toBe(0);
});
