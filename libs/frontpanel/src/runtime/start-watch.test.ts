import { expect, it } from 'vitest';
import type { IFPGADataPortAXI } from '../app.ts';
import { SimulatedBoard } from '../board/simulated-board.ts';
import { DeviceManager } from './device-manager.ts';
import { StartWatch } from './start-watch.ts';

const BITSTREAM = new Uint8Array(4);

/** A board whose register 0 is 7 until its design is loaded again. */
async function heldBoard() {
  const createGateware = () => {
    let value = 0;
    return { writeRegister: (_, written) => (value = written), readRegister: () => value, axi: {} };
  };
  const board = new SimulatedBoard({ serial: 'S', createGateware });
  await board.writeRegister(0, 7);
  return board;
}

it('leaves a running design alone while the app starts, and not afterwards', async () => {
  const watch = new StartWatch(await heldBoard());
  await watch.board.configure(BITSTREAM);
  expect([await watch.board.readRegister(0), watch.finish()]).toEqual([7, true]);
  await watch.board.configure(BITSTREAM);
  expect(await watch.board.readRegister(0)).toBe(0);
});

it('loads a blank FPGA, and says that the state is gone', async () => {
  const board = await heldBoard();
  await board.configure(new Uint8Array()).catch(() => undefined);
  const watch = new StartWatch(board);
  await watch.board.configure(BITSTREAM);
  expect([await board.isFrontPanelEnabled(), watch.finish()]).toEqual([true, false]);
});

it('notices an app that writes to the board as it starts', async () => {
  const watch = new StartWatch(await heldBoard());
  await watch.board.activateTriggerIn(0x40, 0);
  expect(watch.finish()).toBe(false);
});

it.each<[string, boolean, (port: IFPGADataPortAXI) => Promise<unknown>]>([
  ['axiLite.write', false, ({ axiLite }) => axiLite.write(0, 1)],
  ['axiLite.writeBulk', false, ({ axiLite }) => axiLite.writeBulk(0, new Uint32Array(1))],
  ['axiFull.write', false, ({ axiFull }) => axiFull.write(0, new ArrayBuffer(8))],
  ['axiStream.write', false, ({ axiStream }) => axiStream.write(new ArrayBuffer(8))],
  ['axiStream.reset', false, ({ axiStream }) => axiStream.reset()],
  ['axiLite.read', true, ({ axiLite }) => axiLite.read(0)],
  ['axiFull.read', true, ({ axiFull }) => axiFull.read(0, new ArrayBuffer(8))],
])('after %s, takes the state to be kept: %s', async (_, kept, use) => {
  const watch = new StartWatch(await heldBoard());
  const device = await new DeviceManager(watch.board).openDevice('S');
  await use(await device.getFPGADataPortAXI());
  expect(watch.finish()).toBe(kept);
});
