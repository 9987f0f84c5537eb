import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { Scratch as LibraryScratch } from '../../libs/frontpanel/test/scratch.ts';
import { run, type Env } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';
import { COUNTERS, Lab, type TestBench } from '../support/lab.ts';

const scratch = fileScratch();
const libraries = new LibraryScratch();
scratch.defer(() => libraries.remove());
const SDK = { 5: libraries.compileFakeSdk(5), 6: libraries.compileFakeSdk(6) };
const NO_LIBRARY = { BENCHGATE_FRONTPANEL_LIB: libraries.newPath() };

/** Keeps the edges of whoever runs the tests out of sight. */
const homeAt = (folder: string) => ({ HOME: folder, XDG_DATA_HOME: folder });

/** Each finding as "status check: message". */
async function doctor(flags: string[], env: Env = {}) {
  const { code, stdout } = await run(['doctor', '--json', ...flags], { ...homeAt(scratch.folder()), ...env });
  const { ok, findings } = JSON.parse(stdout);
  expect(ok).toBe(code === 0);
  return { code, text: findings.map((it) => `${it.status} ${it.check}: ${it.message}`).join('\n') };
}

function configOf(...devices: object[]): string[] {
  const path = join(scratch.folder(), 'bench.yaml');
  writeFileSync(path, stringify({ name: 'lab-1', devices }));
  return ['--config', path];
}

const real = (serial: string) => ({ ...COUNTERS, simulate: false, serial });
const ends = (code: number, pattern: RegExp) => ({ code, text: expect.stringMatching(pattern) });

describe('boards', () => {
  it('needs no library for simulated devices, or on a machine with no bench', async () => {
    const simulated = configOf({ ...COUNTERS, serial: 'ABSENT' });
    expect(await doctor(simulated, NO_LIBRARY)).toEqual(ends(0, /warning library: Only a real board/));
    expect(await doctor([])).toEqual(ends(0, /^ok node: [^]*skipped gateway: .*Set BENCHGATE_URL/));
  });

  it("shows the loader's error if a real board needs the library", async () => {
    const { code, stdout } = await run(['doctor', ...configOf(real('COUNTERS01'))], {
      ...homeAt(scratch.folder()),
      ...NO_LIBRARY,
    });
    expect({ code, text: stdout }).toEqual(ends(1, /^FAILED +library +.*No such file.*Install/im));
  });

  it.each([
    [5, /ok library: FrontPanel SDK 5.2.3, without AXI[^]*ok boards: Board COUNTERS01 of lab-1\/counters/],
    [6, /ok library: FrontPanel SDK 6.1.0, with AXI[^]*ok boards: The SDK sees LOOPBACK01, .*AXILOOP001/],
  ] as const)('names SDK %i and its boards', async (version, pattern) => {
    const env = { BENCHGATE_FRONTPANEL_LIB: SDK[version] };
    expect(await doctor(configOf(real('COUNTERS01')), env)).toEqual(ends(0, pattern));
  });

  it('fails on a board that is not there', async () => {
    expect(await doctor(configOf(real('ABSENT')), { BENCHGATE_FRONTPANEL_LIB: SDK[5] })).toEqual(
      ends(1, /failed boards: Board ABSENT of lab-1\/counters is not connected. Check/),
    );
  });

  it.each([
    ['crash', /failed library: FrontPanel SDK 5.2.3.*crashed \(SIGSEGV\) while listing boards[^]*gateway/],
    ['hang', /failed library: FrontPanel SDK 5.2.3.*hung for 15 s while listing boards[^]*gateway/],
  ])('outlives a %s in the library', async (fault, pattern) => {
    const env = { BENCHGATE_FRONTPANEL_LIB: SDK[5], okFP_FAKE_FAULT: fault };
    expect(await doctor(configOf(real('COUNTERS01')), env)).toEqual(ends(1, pattern));
  });

  it('reports a bad bench.yaml, and goes on', async () => {
    expect(await doctor(configOf({ ...COUNTERS, colour: 'red' }))).toEqual(
      ends(1, /failed config: [^]*colour[^]* library: /),
    );
  });
});

describe('the gateway', () => {
  let lab: Lab;
  let bench: TestBench;
  let state: string;
  beforeAll(async () => {
    lab = await Lab.start(scratch);
    bench = await lab.addBench('lab-1');
    state = join(bench.folder, 'state');
  });

  it('is reached by BENCHGATE_URL with no token, and gives its time', async () => {
    expect(await doctor([], { BENCHGATE_URL: lab.url })).toEqual(ends(0, /ok gateway: .*\nok clock: /));
  });

  it('is not any web server', async () => {
    const server = createServer((_, response) => response.end('<html>')).listen(0, '127.0.0.1');
    scratch.defer(() => server.close());
    await once(server, 'listening');
    const BENCHGATE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    expect(await doctor([], { BENCHGATE_URL })).toEqual(ends(1, /failed gateway: .*not a gateway/));
  });

  it('P8: is reached for a running edge, whose link and state stay as they are', async () => {
    const before = [bench.edge.stderr, readFileSync(join(state, 'edge.db'))];
    expect(await doctor(['--data-dir', state])).toEqual(
      ends(0, /ok config: .*bench lab-1[^]*ok link: lab-1 reaches .*\nok clock: /),
    );
    expect([bench.edge.stderr, readFileSync(join(state, 'edge.db'))]).toEqual(before);
    expect((await bench.status()).state).toBe('online');
  });

  it("refuses another bench's folder, and warns of an empty one", async () => {
    const path = join(scratch.folder(), 'bench.yaml');
    writeFileSync(path, 'name: lab-2');
    expect(await doctor(['--config', path, '--data-dir', state])).toEqual(ends(1, /belongs to bench lab-1/));
    expect(await doctor(['--data-dir', scratch.folder()])).toEqual(
      ends(0, /warning config: No edge has joined/),
    );
  });

  it('allows that an unlisted board is held by its edge, only while that runs', async () => {
    const ask = () =>
      doctor([...configOf(real('ABSENT')), '--data-dir', state], { BENCHGATE_FRONTPANEL_LIB: SDK[5] });
    expect(await ask()).toEqual(ends(0, /warning boards: Board ABSENT .*may hold it/));
    await bench.edge.stop();
    expect(await ask()).toEqual(ends(1, /failed boards: Board ABSENT/));
  });

  it('is missed once it has stopped, except by what a demo left behind', async () => {
    await bench.edge.stop();
    await lab.gateway.stop();
    expect(await doctor([], { BENCHGATE_URL: lab.url })).toEqual(ends(1, /failed gateway: .*Is it running/));
    const home = scratch.folder();
    cpSync(state, join(home, 'benchgate/demo/edges/lab-1'), { recursive: true });
    expect(await doctor([], homeAt(home))).toEqual(ends(0, /skipped gateway/));
    cpSync(state, join(home, 'benchgate/edges/lab-1'), { recursive: true });
    expect(await doctor([], homeAt(home))).toEqual(ends(1, /failed link: lab-1 cannot reach .*firewall/));
  });

  it('is told from a stranger at the same address by the pinned CA', async () => {
    await lab.gateway.stop();
    const port = readFileSync(join(lab.dataDir, 'grpc-port'), 'utf8');
    await Lab.start(scratch, { flags: ['--grpc-port', port] });
    expect(await doctor(['--data-dir', state])).toEqual(
      ends(1, /failed link: .*certificate.*Another gateway/),
    );
  });
});
