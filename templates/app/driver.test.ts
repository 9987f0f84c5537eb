import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { Gateware } from 'benchgate/app';
import { Driver, type Port } from './driver.ts';
import createGateware from './simulation.ts';

/** As on a board, wires move only at an update. */
function portTo(gateware: Gateware): Port {
  const wireIns = new Map<number, number>();
  let wireOuts: number[] = [];
  return {
    setWireInValue(address, value, mask = 0xffffffff) {
      wireIns.set(address, (((wireIns.get(address) ?? 0) & ~mask) | (value & mask)) >>> 0);
    },
    async updateWireIns() {
      for (const [address, value] of wireIns) gateware.wireIn?.(address, value);
    },
    async updateWireOuts() {
      wireOuts = Array.from({ length: 32 }, (_, index) => gateware.wireOut?.(0x20 + index) ?? 0);
    },
    getWireOutValue: (address) => wireOuts[address - 0x20] ?? 0,
  };
}

test('setting a level does not switch the output on', async () => {
  const driver = new Driver(portTo(createGateware()));
  assert.deepEqual(await driver.setLevel(4095), { enabled: false, level: 4095 });
  assert.deepEqual(await driver.setEnabled(true), { enabled: true, level: 4095 });
});

test('a restarted driver keeps what the board was set to', async () => {
  const gateware = createGateware();
  await new Driver(portTo(gateware)).setLevel(100);
  assert.deepEqual(await new Driver(portTo(gateware)).setEnabled(true), { enabled: true, level: 100 });
});

test('a design that does not follow is reported', async () => {
  await assert.rejects(new Driver(portTo({})).setEnabled(true), /did not follow/);
});
