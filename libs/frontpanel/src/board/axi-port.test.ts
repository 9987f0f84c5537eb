import { rmSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { codeOf } from '../../test/code-of.js';
import { Scratch } from '../../test/scratch.js';
import { axiPortOf } from './axi-port.js';
import type { Board } from './board.js';
import type { IFPGADataPortAXI } from './device-api.js';
import type { Gateware } from './gateware.js';
import { loadNativeLibrary } from './native-library.js';
import { openNativeBoard } from './open-native-board.js';
import { SimulatedBoard } from './simulated-board.js';

/** Beyond 32 bits, so that a truncated address misses. */
const BASE = 0x1_8000_0000;
const serial = 'AXILOOP001';

const scratch = new Scratch();
const sdk = loadNativeLibrary(scratch.compileFakeSdk(6));
afterAll(() => scratch.remove());

function createMemories(): Gateware {
  const memories = { Lite: new Uint32Array(256), Full: new Uint8Array(4096), Stream: new Uint8Array(4096) };
  return {
    axi: {
      writeLite: (address, value) => (memories.Lite[(address - BASE) / 4] = value),
      readLite: (address) => memories.Lite[(address - BASE) / 4] | 0,
      writeFull: (address, data) => memories.Full.set(data, address - BASE),
      readFull: (address, data) => data.set(memories.Full.subarray(address - BASE).subarray(0, data.length)),
      streamIn: (data) => memories.Stream.set(data),
      streamOut: (data) => data.set(memories.Stream.subarray(0, data.length)),
      reset: (bus) => memories[bus].fill(0),
    },
  };
}

const openNative = (onLost = () => expect.unreachable()) => openNativeBoard(sdk, { serial, onLost });

let board: Board;
let port: IFPGADataPortAXI;
function useBoard(open: () => Promise<Board>) {
  beforeEach(async () => void (port = axiPortOf((board = await open()))));
  afterEach(() => board.close());
}

/** The first word behind AXI-Lite, AXI-Full and the stream. */
async function firstWords() {
  const [full, stream] = [new Uint32Array(1), new Uint32Array(1)];
  await port.axiFull.read(BASE, full);
  await port.axiStream.read(stream);
  return [await port.axiLite.read(BASE), ...full, ...stream];
}

async function writeFirstWords() {
  await port.axiLite.write(BASE, 1);
  await port.axiFull.write(BASE, Uint32Array.of(2));
  await port.axiStream.write(Uint32Array.of(3));
}

describe.each([
  ['a simulated board', async () => new SimulatedBoard({ serial, createGateware: createMemories })],
  ['SDK 6', () => openNative()],
])('the AXI data port on %s', (_, open) => {
  useBoard(open);

  it('is found on a GEN3 board', async () => {
    await board.findAxiPort();
    expect(board.info.interfaceType).toBe('GEN3');
  });

  describe.each([undefined, 5000])('with a timeout of %s', (timeoutMs) => {
    it('moves unsigned words at 64-bit byte addresses', async () => {
      await port.axiLite.write(BASE + 4, 1 << 31, timeoutMs);
      await port.axiLite.write(BigInt(BASE + 8), 0xdeadbeef, timeoutMs);
      const words = [0, 4, 8].map((offset) => port.axiLite.read(BASE + offset, timeoutMs));
      expect(await Promise.all(words)).toEqual([0, 0x80000000, 0xdeadbeef]);
    });

    it('moves just the given words in bulk', async () => {
      const sent = Uint32Array.of(9, 1, 0xffffffff, 9).subarray(1, 3);
      expect(await port.axiLite.writeBulk(BASE + 4, sent, timeoutMs)).toBe(8);
      const received = new Uint32Array(6).fill(7);
      expect(await port.axiLite.readBulk(BASE, received.subarray(1, 5), timeoutMs)).toBe(16);
      expect([...received]).toEqual([7, 0, 1, 0xffffffff, 0, 7]);
    });

    it('streams, and fills only the part of a buffer that it is given', async () => {
      expect(await port.axiStream.write(Uint8Array.of(1, 2, 3, 4).buffer, timeoutMs)).toBe(4);
      const received = new Uint8Array(8);
      expect(await port.axiStream.read(new DataView(received.buffer, 2, 4), timeoutMs)).toBe(4);
      expect([...received]).toEqual([0, 0, 1, 2, 3, 4, 0, 0]);
    });
  });

  it('moves bytes at an address on AXI-Full', async () => {
    expect(await port.axiFull.write(BASE + 16, Buffer.from('abcdefgh'))).toBe(8);
    const received = Buffer.alloc(8, '-');
    expect(await port.axiFull.read(BASE + 12, received)).toBe(8);
    expect(received.toString()).toBe('\0\0\0\0abcd');
  });

  it.each([
    ['axiLite', [0, 2, 3]],
    ['axiFull', [1, 0, 3]],
    ['axiStream', [1, 2, 0]],
  ] as const)('resets %s alone', async (bus, left) => {
    await writeFirstWords();
    await port[bus].reset();
    expect(await firstWords()).toEqual(left);
  });

  it('keeps overlapping operations in order', async () => {
    const values = Array.from({ length: 50 }, (_, index) => index + 1);
    const pairs = values.map((value) =>
      Promise.all([port.axiLite.writeBulk(BASE, Uint32Array.of(value)), port.axiLite.read(BASE)]),
    );
    expect((await Promise.all(pairs)).map(([, read]) => read)).toEqual(values);
  });

  it.each<[string, () => unknown]>([
    ['a register index for a byte address', () => port.axiLite.write(BASE + 1, 5)],
    ['a negative address', () => port.axiLite.write(1 << 31, 5)],
    ['an address that a number cannot hold', () => port.axiFull.write(2n ** 53n + 1n, Uint8Array.of(5))],
    ['33 bits in a register', () => port.axiLite.write(BASE, 2 ** 32 + 5)],
    ['a negative timeout', () => port.axiStream.write(Uint8Array.of(5), -1)],
  ])('refuses %s, and writes nothing', async (_, run) => {
    expect(await codeOf(run)).toBe(-20);
    expect(await firstWords()).toEqual([0, 0, 0]);
  });

  it('refuses a bulk transfer of anything but words', async () => {
    await expect(port.axiLite.writeBulk(BASE, Uint8Array.of(1, 2, 3, 4) as any)).rejects.toThrow(
      'Uint32Array',
    );
  });

  it('follows the board through a failed and a good configuration', async () => {
    await writeFirstWords();
    await expect(board.configure(new Uint8Array())).rejects.toThrow('DoneNotHigh');
    await expect(port.axiLite.read(BASE)).rejects.toThrow('no FrontPanel design');
    await board.configure(Uint8Array.of(1));
    expect(await firstWords()).toEqual([0, 0, 0]);
  });

  it('refuses work once closed', async () => {
    await board.close();
    expect(await codeOf(() => port.axiLite.write(BASE, 1))).toBe(-8);
  });
});

describe('what only the library reports', () => {
  useBoard(() => openNative());

  it.each<[string, () => unknown]>([
    ['axiLite.read', () => port.axiLite.read(BASE, 1)],
    ['axiLite.write', () => port.axiLite.write(BASE, 5, 1)],
    ['axiLite.readBulk', () => port.axiLite.readBulk(BASE, new Uint32Array(2), 1)],
    ['axiLite.writeBulk', () => port.axiLite.writeBulk(BASE, new Uint32Array(2), 1)],
    ['axiStream.read', () => port.axiStream.read(new ArrayBuffer(8), 1)],
    ['axiStream.write', () => port.axiStream.write(new ArrayBuffer(8), 1)],
  ])('a timeout in %s', async (_, run) => {
    expect(await codeOf(run)).toBe(-2);
  });

  it('a short transfer', async () => {
    await expect(port.axiStream.read(new ArrayBuffer(8192))).rejects.toThrow('only 4096 of 8192');
    await expect(port.axiStream.write(new ArrayBuffer(8192))).rejects.toThrow('only 4096 of 8192');
  });

  it('an error of SDK 6, in its own words', async () => {
    await expect(port.axiLite.read(0)).rejects.toThrow(/AXILite_Read failed: AXI decode error.*-23/);
  });

  it('a design with no classic port', async () => {
    await expect(board.readWireOuts()).rejects.toThrow(/Getting the classic data port failed.*-15/);
  });

  it('an unplugging', async () => {
    const marker = scratch.newPath();
    vi.stubEnv('okFP_FAKE_UNPLUGGED', marker);
    let losses = 0;
    const doomed = await openNative(() => void losses++);
    onTestFinished(() => {
      rmSync(marker);
      vi.unstubAllEnvs();
      return doomed.close();
    });
    await board.close();
    writeFileSync(marker, '');
    expect([await codeOf(() => axiPortOf(doomed).axiLite.write(BASE, 1)), losses]).toEqual([-8, 1]);
  });
});
