import { WorkQueue } from '../work-queue.js';
import type { ClassicFunctions } from './bind-classic.js';
import {
  type AxiBus,
  type AxiTransfer,
  type Bank,
  type Board,
  type DeviceInfo,
  type Sensor,
  SENSOR_TYPES,
  type Settings,
} from './board.js';
import { bankOf } from './endpoints.js';
import { FrontPanelError } from './frontpanel-error.js';
import { NativeAxi } from './native-axi.js';
import type { Handle } from './native-exports.js';
import type { NativeLibrary } from './native-library.js';
import { NativePorts } from './native-ports.js';
import { readNativeSettings } from './native-settings.js';

const PRESENCE_CHECK_MS = 1000;
const ZEROS = bankOf('wire-in', () => 0);

/** A board behind the vendor's library. `openNativeBoard` makes one. */
export class NativeBoard implements Board {
  initialWireIns: Bank = ZEROS;
  // The SDK is not re-entrant for one board, whatever the app does.
  private readonly queue = new WorkQueue();
  private readonly ports: NativePorts;
  private readonly axi: NativeAxi;
  private state: 'open' | 'lost' | 'closed' = 'open';

  private constructor(
    private readonly sdk: NativeLibrary,
    private readonly handle: Handle,
    readonly info: DeviceInfo,
    private readonly onLost: () => void,
  ) {
    this.ports = new NativePorts(sdk, handle);
    this.axi = new NativeAxi(sdk, this.ports);
  }

  /** Once this has resolved, the board frees the handle. */
  static async take(
    sdk: NativeLibrary,
    handle: Handle,
    info: DeviceInfo,
    onLost: () => void,
  ): Promise<Board> {
    const board = new NativeBoard(sdk, handle, info, onLost);
    board.initialWireIns = await board.wireInsOfSdk();
    board.checkPresenceLater();
    return board;
  }

  configure(bitstream: Uint8Array): Promise<void> {
    return this.exclusively(async () => {
      this.ports.forget();
      await this.onBoard('ConfigureFPGAFromMemory', bitstream, bitstream.length);
      this.initialWireIns = await this.wireInsOfSdk();
    });
  }

  isFrontPanelEnabled(): Promise<boolean> {
    return this.exclusively(async () => (await this.onBoard('IsFrontPanelEnabled')) !== 0);
  }

  writeWireIns(values: Bank): Promise<void> {
    return this.exclusively(async () => {
      const port = await this.ports.classic();
      values.forEach((value, address) =>
        this.sdk.check(
          'SetWireInValue',
          this.sdk.classic.host.SetWireInValue(port, address, value, 0xffffffff),
        ),
      );
      await this.onPort('UpdateWireIns');
    });
  }

  readWireOuts(): Promise<Bank> {
    return this.exclusively(async () => {
      const port = await this.ports.classic();
      await this.onPort('UpdateWireOuts');
      return bankOf('wire-out', (address) => this.sdk.classic.host.GetWireOutValue(port, address));
    });
  }

  async activateTriggerIn(address: number, bit: number): Promise<void> {
    await this.exclusively(() => this.onPort('ActivateTriggerIn', address, bit));
  }

  readTriggerOuts(): Promise<Bank> {
    return this.exclusively(async () => {
      const port = await this.ports.classic();
      await this.onPort('UpdateTriggerOuts');
      return bankOf('trigger-out', (address) => this.sdk.classic.host.GetTriggerOutVector(port, address));
    });
  }

  writePipe(address: number, data: Uint8Array, blockSize?: number): Promise<number> {
    return this.exclusively(() =>
      blockSize === undefined
        ? this.onPort('WriteToPipeIn', address, data.length, data)
        : this.onPort('WriteToBlockPipeIn', address, blockSize, data.length, data),
    );
  }

  readPipe(address: number, data: Uint8Array, blockSize?: number): Promise<number> {
    return this.exclusively(() =>
      blockSize === undefined
        ? this.onPort('ReadFromPipeOut', address, data.length, data)
        : this.onPort('ReadFromBlockPipeOut', address, blockSize, data.length, data),
    );
  }

  async writeRegister(address: number, value: number): Promise<void> {
    await this.exclusively(() => this.onPort('WriteRegister', address, value));
  }

  async readRegister(address: number): Promise<number> {
    const value: [number] = [0];
    await this.exclusively(() => this.onPort('ReadRegister', address, value));
    return value[0];
  }

  async findAxiPort(): Promise<void> {
    await this.exclusively(() => this.ports.axi());
  }

  writeAxiWord(address: number, value: number, timeoutMs?: number): Promise<void> {
    return this.exclusively(() => this.axi.writeWord(address, value, timeoutMs));
  }

  readAxiWord(address: number, timeoutMs?: number): Promise<number> {
    return this.exclusively(() => this.axi.readWord(address, timeoutMs));
  }

  writeAxi(transfer: AxiTransfer): Promise<number> {
    return this.exclusively(() => this.axi.transfer('Write', transfer));
  }

  readAxi(transfer: AxiTransfer): Promise<number> {
    return this.exclusively(() => this.axi.transfer('Read', transfer));
  }

  resetAxi(bus: AxiBus): Promise<void> {
    return this.exclusively(() => this.axi.reset(bus));
  }

  readSensors(): Promise<Sensor[]> {
    const { sensors } = this.sdk;
    return this.exclusively(async () => {
      const set = sensors.construct();
      try {
        await this.onBoard('GetDeviceSensors', set);
        return Array.from({ length: sensors.count(set) }, (_, index) => {
          const { name, description, type, min, max, step, value } = sensors.at(set, index);
          return { name, description, type: SENSOR_TYPES[type] ?? 'unknown', min, max, step, value };
        });
      } finally {
        sensors.destruct(set);
      }
    });
  }

  readSettings(): Promise<Settings | undefined> {
    return this.exclusively(() => readNativeSettings(this.sdk, this.handle));
  }

  close(): Promise<void> {
    return this.queue.post(async () => {
      if (this.state === 'closed') return;
      this.state = 'closed';
      await this.sdk.board.Close(this.handle);
      await this.sdk.board.Destruct(this.handle);
    });
  }

  private exclusively<T>(run: () => Promise<T>): Promise<T> {
    return this.queue.post(async () => {
      if (this.state !== 'open') throw new FrontPanelError('Using the board', 'DeviceNotOpen');
      try {
        return await run();
      } catch (error) {
        const silent = error instanceof FrontPanelError && error.reason === 'CommunicationError';
        if (silent || !(await this.sdk.board.IsOpen(this.handle))) this.lose();
        throw error;
      }
    });
  }

  private async onBoard(name: keyof NativeLibrary['board'], ...args: unknown[]): Promise<number> {
    return this.sdk.check(name, await this.sdk.board[name](this.handle, ...args));
  }

  private async onPort(name: keyof ClassicFunctions['port'], ...args: unknown[]): Promise<number> {
    return this.sdk.check(name, await this.sdk.classic.port[name](await this.ports.classic(), ...args));
  }

  private checkPresenceLater(): void {
    setTimeout(() => void this.checkPresence(), PRESENCE_CHECK_MS).unref();
  }

  // The handle is asked, not the device list, which is reported to drop boards that are open.
  private checkPresence(): Promise<void> {
    return this.queue.post(async () => {
      if (this.state !== 'open') return;
      if (await this.sdk.board.IsOpen(this.handle)) this.checkPresenceLater();
      else this.lose();
    });
  }

  private lose(): void {
    this.state = 'lost';
    this.onLost();
  }

  private async wireInsOfSdk(): Promise<Bank> {
    let port: Handle;
    try {
      port = await this.ports.classic();
    } catch (error) {
      // On SDK 6, an AXI design or a blank FPGA may have no classic port. Any other failure hides real values.
      const absent = error instanceof FrontPanelError && error.reason === 'UnsupportedFeature';
      if (absent || !(await this.onBoard('IsFrontPanelEnabled'))) return ZEROS;
      throw error;
    }
    return bankOf('wire-in', (address) => {
      const value: [number] = [0];
      this.sdk.check('GetWireInValue', this.sdk.classic.host.GetWireInValue(port, address, value));
      return value[0];
    });
  }
}
