import { cpSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Cancellation } from '#contracts/cancellation';
import { type AppDeviceOptions, createAppDevice } from '#frontpanel/app-device';
import { DataPort } from '#frontpanel/board/data-port';
import { SimulatedBoard } from '#frontpanel/board/simulated-board';
import { QUIET_HOST } from '../../../libs/frontpanel/test/quiet-host.ts';
import { Scratch } from '../../../libs/frontpanel/test/scratch.js';
import { CountersDriver } from './driver.ts';
import createCounters from './simulation.ts';

const scratch = new Scratch();
vi.stubEnv('BENCHGATE_FRONTPANEL_LIB', scratch.compileFakeSdk());
afterAll(() => scratch.remove());

const TWO_TICKS_MS = 45;

async function start(board: AppDeviceOptions['board'], packagePath = import.meta.dirname) {
  const device = await createAppDevice({ name: 'counters', packagePath, board, log: () => {} });
  onTestFinished(() => device.close());
  await device.start(QUIET_HOST);
  return {
    device,
    call: async (tool: string, args = {}) =>
      JSON.parse(await device.call(tool, args, { cancellation: new Cancellation() })),
  };
}

it.each([true, false])('runs all six tools (simulated: %s)', async (simulated) => {
  const { device, call } = await start({ serial: 'COUNTERS01', simulated });
  expect(device.descriptor).toMatchObject({
    kind: 'counters',
    state: 'ready',
    detail: '',
    tools: { length: 6 },
  });

  await expect.poll(() => call('counter1_read')).toBeGreaterThan(0);
  await call('counter1_set_enabled', { enabled: false });
  await call('counter1_reset');
  await sleep(TWO_TICKS_MS);
  expect(await call('counter1_read')).toBe(0);
  await call('counter1_set_enabled', { enabled: true });
  await expect.poll(() => call('counter1_read')).toBeGreaterThan(0);

  for (const direction of ['up', 'down', 'down', 'down']) await call('counter2_step', { direction });
  expect(await call('counter2_read')).toBe(254);
  await call('counter2_set_autocount', { enabled: true });
  await expect.poll(() => call('counter2_read')).not.toBe(254);
  await call('counter2_set_autocount', { enabled: false });
  const stopped = await call('counter2_read');
  await sleep(TWO_TICKS_MS);
  expect(await call('counter2_read')).toBe(stopped);
});

it('writes nothing to a configured board when it starts', async () => {
  const logFile = scratch.newPath();
  const { call } = await start({ serial: 'SIM', simulated: true, logFile });
  expect(existsSync(logFile)).toBe(false);
  await call('counter2_step', { direction: 'up' });
  expect(existsSync(logFile)).toBe(true);
});

it('asks for a bitstream for a blank board, and loads it once it is there', async () => {
  const copy = scratch.newPath();
  cpSync(import.meta.dirname, copy, { recursive: true, filter: (path) => !path.endsWith('assets') });
  const { device, call } = await start({ serial: 'UNLOADED01', simulated: false }, copy);
  const bitfile = 'assets/bitfiles/XEM7310-A75/counters.bit';
  expect(device.descriptor).toMatchObject({ state: 'failed', detail: expect.stringContaining(bitfile) });
  scratch.writeFolder({ [bitfile]: 'bits' }, copy);
  await expect.poll(() => call('counter2_read')).toBe(0);
});

describe('the driver', () => {
  it.each([0b000, 0b010, 0b100, 0b110])('adopts control word %i from a board in use', async (control) => {
    const board = new SimulatedBoard({ serial: 'SIM', createGateware: createCounters });
    await board.writeWireIns(board.initialWireIns.with(0, control));
    const port = new DataPort(board);
    await new CountersDriver(port).adoptBoardState();
    expect(port.getWireInValue(0)).toBe(control);
  });

  it('reports a reset that does not take, and lets go of the line', async () => {
    const port = new DataPort(
      new SimulatedBoard({ serial: 'SIM', createGateware: () => ({ wireOut: () => 9 }) }),
    );
    await expect(new CountersDriver(port).resetCounter1()).rejects.toThrow('did not reset');
    expect(port.getWireInValue(0)).toBe(0);
  });
});

describe('the simulated gateware', () => {
  let now = 0;
  function configure() {
    now = 0;
    return createCounters(() => now) as Required<ReturnType<typeof createCounters>>;
  }

  it('ticks at the real rates, and wraps', () => {
    const gateware = configure();
    gateware.wireIn(0, 0b100);
    now = 10_000;
    expect([gateware.wireOut(0x20), gateware.wireOut(0x21)]).toEqual([476 % 256, 1907 % 256]);
  });

  it('misses a reset pulse that falls between two ticks', () => {
    const gateware = configure();
    const pulse = (from: number, to: number) => {
      now = from;
      gateware.wireIn(0, 1);
      now = to;
      gateware.wireIn(0, 0);
      return gateware.wireOut(0x20);
    };
    expect([pulse(43, 62), pulse(62, 64)]).toEqual([2, 0]);
  });

  it('latches the values that passed between two looks', () => {
    const gateware = configure();
    now = 100;
    expect([gateware.triggerOut(0x60), gateware.triggerOut(0x60)]).toEqual([0b01, 0]);
    now = 3000;
    gateware.triggerIn(0x40, 2);
    expect([gateware.triggerOut(0x60), gateware.triggerOut(0x61)]).toEqual([0b10, 1]);
  });
});
