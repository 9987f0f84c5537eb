import * as fc from 'fast-check';
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Scratch } from '../../test/scratch.js';
import { codeOf } from '../../test/code-of.js';
import type { Board } from './board.js';
import { DataPort } from './data-port.js';
import type { Gateware } from './gateware.js';
import { loadNativeLibrary } from './native-library.js';
import { openNativeBoard } from './open-native-board.js';
import { SimulatedBoard } from './simulated-board.js';

const scratch = new Scratch();
afterAll(() => scratch.remove());

function createLoopback(): Gateware {
  const outs = new Map<number, number>();
  const registers = new Map<number, number>();
  let pipe: Uint8Array = new Uint8Array();
  return {
    wireIn: (address, value) => outs.set(address + 0x20, value),
    wireOut: (address) => outs.get(address) ?? 0,
    triggerIn: (address, bit) => outs.set(address + 0x20, (outs.get(address + 0x20) ?? 0) | (1 << bit)),
    triggerOut(address) {
      const fired = outs.get(address) ?? 0;
      outs.delete(address);
      return fired;
    },
    pipeIn: (_, data) => (pipe = data),
    pipeOut: (_, data) => data.set(pipe.subarray(0, data.length)),
    writeRegister: (address, value) => registers.set(address, value),
    readRegister: (address) => registers.get(address) ?? 0,
  };
}

const serial = 'LOOPBACK01';
const seeded = { seed: 20270102, numRuns: 100 };

function openerOn(version: 5 | 6) {
  const sdk = loadNativeLibrary(scratch.compileFakeSdk(version));
  return () => openNativeBoard(sdk, { serial, onLost: () => expect.unreachable() });
}

describe.each([
  ['a simulated board', async () => new SimulatedBoard({ serial, createGateware: createLoopback })],
  ['SDK 5', openerOn(5)],
  ['SDK 6', openerOn(6)],
])('the classic data port on %s', (_, open) => {
  let board: Board;
  let port: DataPort;
  beforeEach(async () => void (port = new DataPort((board = await open()))));
  afterEach(() => board.close());

  it.each([16, 48])('refuses a pipe transfer of 32 bytes that is reported as %i', async (moved) => {
    vi.spyOn(board, 'readPipe').mockResolvedValue(moved);
    vi.spyOn(board, 'writePipe').mockResolvedValue(moved);
    await expect(port.readFromPipeOut(0xa0, new Uint8Array(32))).rejects.toThrow(`${moved} of 32 bytes`);
    await expect(port.writeToPipeIn(0x80, new Uint8Array(32))).rejects.toThrow(`${moved} of 32 bytes`);
  });

  it('describes the board and its sensors', async () => {
    expect(board.info).toMatchObject({
      serialNumber: serial,
      productName: 'XEM7310-A75',
      productID: 43,
      interfaceType: 'USB3',
      usbSpeed: 'super',
      wireWidth: 32,
      triggerWidth: 32,
    });
    expect(await board.readSensors()).toMatchObject([
      { name: 'FPGA Temp', type: 'temperature', min: -256, max: 255, step: 0.0625 },
    ]);
  });

  it('moves wires only on an update', async () => {
    port.setWireInValue(0x1f, 0xdeadbeef);
    await port.updateWireOuts();
    expect(port.getWireOutValue(0x3f)).toBe(0);
    await port.updateWireIns();
    expect(port.getWireOutValue(0x3f)).toBe(0);
    await port.updateWireOuts();
    expect(port.getWireOutValue(0x3f)).toBe(0xdeadbeef);
  });

  it('changes just the masked bits, for signed and unsigned words', async () => {
    const word = fc.integer({ min: -(2 ** 31), max: 2 ** 32 - 1 });
    const bits = (value: number) => [...BigInt.asUintN(32, BigInt(value)).toString(2).padStart(32, '0')];
    const masks = fc.asyncProperty(fc.nat(31), word, word, word, async (address, before, value, mask) => {
      port.setWireInValue(address, before);
      port.setWireInValue(address, value, mask);
      await port.updateWireIns();
      await port.updateWireOuts();
      const wanted = bits(mask).map((bit, place) => bits(bit === '1' ? value : before)[place]);
      expect(port.getWireOutValue(0x20 + address)).toBe(parseInt(wanted.join(''), 2));
    });
    await fc.assert(masks, seeded);
  });

  it('latches triggers until they are collected', async () => {
    await port.activateTriggerIn(0x41, 31);
    await port.activateTriggerIn(0x41, 0);
    await port.updateTriggerOuts();
    expect(port.getTriggerOutVector(0x61)).toBe(0x80000001);
    expect([port.isTriggered(0x61, 1 << 31), port.isTriggered(0x61, 2)]).toEqual([true, false]);
    await port.updateTriggerOuts();
    expect(port.getTriggerOutVector(0x61)).toBe(0);
  });

  it('fills only the part of a buffer that it is given', async () => {
    const sent = Uint8Array.from({ length: 32 }, (_, index) => index + 1);
    const received = new Uint8Array(64);
    expect(await port.writeToPipeIn(0x80, sent.buffer)).toBe(32);
    expect(await port.readFromPipeOut(0xa0, new Uint16Array(received.buffer, 16, 16))).toBe(32);
    expect([...received]).toEqual([...new Uint8Array(16), ...sent, ...new Uint8Array(16)]);
  });

  it('moves whole blocks of a permitted size, and refuses all else', async () => {
    const permitted = [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384];
    const size = fc.oneof(fc.constantFrom(...permitted), fc.constantFrom(0, 8, 24, 1000, 32768));
    const blocks = fc.asyncProperty(
      size,
      fc.nat(3),
      fc.constantFrom(0, 1, 16),
      async (size, count, extra) => {
        const sent = Buffer.alloc(size * count + extra, `${size} ${count}`);
        const received = Buffer.alloc(sent.length);
        const wanted = !permitted.includes(size) ? -10 : extra % size !== 0 ? -15 : 0;
        expect(await codeOf(() => port.writeToBlockPipeIn(0x80, size, sent))).toBe(wanted);
        expect(await codeOf(() => port.readFromBlockPipeOut(0xa0, size, received))).toBe(wanted);
        if (wanted === 0) expect(received.equals(sent)).toBe(true);
      },
    );
    await fc.assert(blocks, seeded);
  });

  it('keeps overlapping operations in order', async () => {
    const values = Array.from({ length: 50 }, (_, index) => 0xffffff00 + index);
    const reads = values.map(async (value) => {
      const [, read] = await Promise.all([
        port.writeRegister(0x80000001, value),
        port.readRegister(0x80000001),
      ]);
      return read;
    });
    expect(await Promise.all(reads)).toEqual(values);
  });

  it.each<[string, number, () => unknown]>([
    ['a wire-in at a wire-out address', -9, () => port.setWireInValue(0x20, 1)],
    ['a wire-out at a wire-in address', -9, () => port.getWireOutValue(0x1f)],
    ['a fractional address', -9, () => port.getWireOutValue(32.5)],
    ['a trigger-in out of range', -9, () => port.activateTriggerIn(0x60, 0)],
    ['a trigger-out out of range', -9, () => port.isTriggered(0x80, 1)],
    ['a write to a pipe-out', -9, () => port.writeToPipeIn(0xa0, new ArrayBuffer(16))],
    ['a length of 15', -15, () => port.readFromPipeOut(0xa0, new ArrayBuffer(15))],
    ['trigger bit 32', -20, () => port.activateTriggerIn(0x40, 32)],
    ['NaN on a wire', -20, () => port.setWireInValue(0, NaN)],
    ['33 bits in a register', -20, () => port.writeRegister(0, 2 ** 32)],
  ])('refuses %s with error %i', async (_, code, run) => {
    expect(await codeOf(run)).toBe(code);
  });

  it('starts from zero when configured', async () => {
    port.setWireInValue(0, 7);
    await port.updateWireIns();
    await board.configure(Uint8Array.of(1));
    port.forgetHostState();
    await port.updateWireOuts();
    expect([port.getWireInValue(0), port.getWireOutValue(0x20)]).toEqual([0, 0]);
  });

  it('explains a blank FPGA, and drops the wire values that it could not send', async () => {
    await expect(board.configure(new Uint8Array())).rejects.toThrow(/did not start.*-3, DoneNotHigh/);
    expect(await board.isFrontPanelEnabled()).toBe(false);
    port.setWireInValue(0, 7);
    await expect(port.updateWireIns()).rejects.toThrow(/failed: the FPGA holds no FrontPanel design/);
    expect(port.getWireInValue(0)).toBe(0);
  });

  it('says that there is no AXI port', async () => {
    expect(await codeOf(() => board.findAxiPort())).toBe(-15);
    expect(await codeOf(() => board.writeAxiWord(0, 1))).toBe(-15);
  });

  it('refuses work once closed', async () => {
    await board.close();
    expect(await codeOf(() => port.updateWireOuts())).toBe(-8);
  });
});
