import { afterAll, afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { Scratch } from '../../test/scratch.js';
import type { Board } from './board.js';
import { DataPort } from './data-port.js';
import { listBoards } from './list-boards.js';
import { loadNativeLibrary } from './native-library.js';
import { openNativeBoard } from './open-native-board.js';

const onLost = () => expect.unreachable();

describe.each([5, 6] as const)('on the stand-in for SDK %i', (version) => {
  const scratch = new Scratch();
  const sdk = loadNativeLibrary(scratch.compileFakeSdk(version));
  const open = (serial: string, realm?: string) => openNativeBoard(sdk, { serial, realm, onLost });
  afterAll(() => scratch.remove());

  it('P8: refuses a board whose own serial number is not the wanted one', async () => {
    await expect(open('IMPOSTOR01')).rejects.toThrow('Asked for board IMPOSTOR01, the SDK opened STRANGER01');
  });

  it('P8: never lets the SDK choose a board', async () => {
    await expect(open('')).rejects.toThrow('needs a serial number');
  });

  it('says why a board does not open', async () => {
    await expect(open('ABSENT')).rejects.toThrow('not connected (boards seen: LOOPBACK01, COUNTERS01');
    await expect(open('OCCUPIED01')).rejects.toThrow('Close any other program');
    await expect(open('LOOPBACK01', 'elsewhere')).rejects.toThrow('cannot list boards: no such realm');
  });

  it('opens a blank FPGA, and finds its port once it is configured', async () => {
    const board = await open('UNLOADED01');
    onTestFinished(() => board.close());
    await expect(board.readWireOuts()).rejects.toThrow('no FrontPanel design');
    await board.configure(Uint8Array.of(1));
    await board.writeRegister(1, 2);
    expect(await board.readRegister(1)).toBe(2);
  });

  it.runIf(version === 5)('says that AXI needs SDK 6', async () => {
    const board = await open('LOOPBACK01');
    onTestFinished(() => board.close());
    await expect(board.findAxiPort()).rejects.toThrow('needs FrontPanel SDK 6, and this is 5.2.3');
  });

  it('reads the settings of a board that has any', async () => {
    const boards = [await open('LOOPBACK01'), await open('COUNTERS01')];
    const [some, none] = await Promise.all(
      boards.map((board) => board.readSettings().finally(() => board.close())),
    );
    expect([Object.fromEntries(some), none]).toEqual([
      { SYZYGY0_PRODUCT_MODEL: 'SZG-CAMERA-AR0330', VIO1_VOLTAGE: 330 },
      undefined,
    ]);
  });

  it('fails a short transfer', async () => {
    const board = await open('LOOPBACK01');
    onTestFinished(() => board.close());
    await expect(new DataPort(board).writeToPipeIn(0x9f, new ArrayBuffer(32))).rejects.toThrow(
      'only 16 of 32',
    );
  });

  it("shows the loader's own error", () => {
    expect(() => loadNativeLibrary(scratch.newPath())).toThrow(/No such file.*BENCHGATE_FRONTPANEL_LIB/i);
  });
});

// Only the library's built-in test device is opened, never a connected board.
describe.runIf(process.env.BENCHGATE_FRONTPANEL_LIB)("on the vendor's library", () => {
  const open = (serial: string, realm = 'test') =>
    openNativeBoard(loadNativeLibrary(), { serial, realm, onLost });
  let board: Board;
  let port: DataPort;
  beforeEach(async () => void (port = new DataPort((board = await open('test')))));
  afterEach(() => board.close());

  it('gives its version, and lists the test device', async () => {
    const sdk = loadNativeLibrary();
    expect(sdk.version).toMatch(/^[56]\.\d+\.\d+/);
    expect(sdk.axi !== undefined).toBe(sdk.version.startsWith('6'));
    expect(await listBoards(sdk, 'test')).toEqual(['test']);
  });

  it('reads the device info and the sensors', async () => {
    expect(board.info).toMatchObject({
      deviceID: 'Test device ID',
      productName: 'Test product',
      wireWidth: 0,
    });
    expect(await board.readSensors()).toMatchObject([
      {
        name: 'FPGA Temp',
        type: 'temperature',
        min: -256,
        max: 255,
        step: 0.0625,
        value: expect.closeTo(38, -1),
      },
    ]);
  });

  it('P8: opens no other board in place of a missing one', async () => {
    await expect(open('other')).rejects.toThrow('not connected (boards seen: test)');
    await expect(open('test', 'no-such-realm')).rejects.toThrow(/cannot list boards: .*realm/i);
  });

  it('configures', async () => {
    expect(await board.isFrontPanelEnabled()).toBe(false);
    await board.configure(new Uint8Array(64));
    expect(await board.isFrontPanelEnabled()).toBe(true);
  });

  it('moves data through pipes and block pipes, and notices a short transfer', async () => {
    await board.configure(new Uint8Array(64));
    const data = Buffer.alloc(2048);
    expect(await port.readFromPipeOut(0xa0, data)).toBe(2048);
    expect(data.toString('latin1', 0, 16)).toBe('ABCDEFGHIJKLMNOP');
    expect(await port.writeToPipeIn(0x80, data)).toBe(2048);
    expect(await port.readFromBlockPipeOut(0xa0, 1024, data)).toBe(2048);
    expect(await port.writeToBlockPipeIn(0x80, 1024, data)).toBe(2048);
    await expect(port.readFromPipeOut(0xbf, new ArrayBuffer(16))).rejects.toThrow('only 8 of 16');
  });

  it('reaches the operations that the test device does not emulate', async () => {
    port.setWireInValue(0x1f, 0xdeadbeef);
    await expect(port.updateWireIns()).rejects.toThrow(/^UpdateWireIns.*-15/);
    await expect(port.updateWireOuts()).rejects.toThrow(/^UpdateWireOuts.*-15/);
    await expect(port.activateTriggerIn(0x40, 1)).rejects.toThrow(/^ActivateTriggerIn.*-15/);
    await expect(port.updateTriggerOuts()).rejects.toThrow(/^UpdateTriggerOuts.*-15/);
    await expect(port.writeRegister(1, 2)).rejects.toThrow(/^WriteRegister.*-15/);
    await expect(port.readRegister(1)).rejects.toThrow(/^ReadRegister.*-15/);
  });
});
