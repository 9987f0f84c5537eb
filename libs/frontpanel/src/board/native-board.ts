import { WorkQueue } from '../work-queue.js';
import { type Bank, type Board, type DeviceInfo, type Sensor, SENSOR_TYPES } from './board.js';
import { bankOf } from './endpoints.js';
import { FrontPanelError } from './frontpanel-error.js';
import type { Handle, NativeLibrary } from './native-library.js';

const PRESENCE_CHECK_MS = 1000;

/** A board behind the vendor's library. `openNativeBoard` makes one. */
export class NativeBoard implements Board {
  initialWireIns: Bank;
  // The SDK is not re-entrant for one board, whatever the app does.
  private readonly queue = new WorkQueue();
  private readonly presenceCheck: NodeJS.Timeout;
  private state: 'open' | 'lost' | 'closed' = 'open';

  constructor(
    private readonly sdk: NativeLibrary,
    private readonly handle: Handle,
    readonly info: DeviceInfo,
    private readonly onLost: () => void,
  ) {
    this.initialWireIns = this.wireInsOfSdk();
    this.presenceCheck = setTimeout(() => void this.checkPresence(), PRESENCE_CHECK_MS).unref();
  }

  configure(bitstream: Uint8Array): Promise<void> {
    return this.exclusively(async () => {
      await this.transact('ConfigureFPGAFromMemory', bitstream, bitstream.length);
      this.initialWireIns = this.wireInsOfSdk();
    });
  }

  isFrontPanelEnabled(): Promise<boolean> {
    return this.exclusively(async () => (await this.transact('IsFrontPanelEnabled')) !== 0);
  }

  writeWireIns(values: Bank): Promise<void> {
    return this.exclusively(async () => {
      values.forEach((value, address) => {
        const code = this.sdk.host.SetWireInValue(this.handle, address, value, 0xffffffff);
        if (code < 0) throw new FrontPanelError('SetWireInValue', code);
      });
      await this.transact('UpdateWireIns');
    });
  }

  readWireOuts(): Promise<Bank> {
    return this.exclusively(async () => {
      await this.transact('UpdateWireOuts');
      return bankOf('wire-out', (address) => this.sdk.host.GetWireOutValue(this.handle, address));
    });
  }

  async activateTriggerIn(address: number, bit: number): Promise<void> {
    await this.exclusively(() => this.transact('ActivateTriggerIn', address, bit));
  }

  readTriggerOuts(): Promise<Bank> {
    return this.exclusively(async () => {
      await this.transact('UpdateTriggerOuts');
      return bankOf('trigger-out', (address) => this.sdk.host.GetTriggerOutVector(this.handle, address));
    });
  }

  writePipe(address: number, data: Uint8Array, blockSize?: number): Promise<number> {
    return this.exclusively(() =>
      blockSize === undefined
        ? this.transact('WriteToPipeIn', address, data.length, data)
        : this.transact('WriteToBlockPipeIn', address, blockSize, data.length, data),
    );
  }

  readPipe(address: number, data: Uint8Array, blockSize?: number): Promise<number> {
    return this.exclusively(() =>
      blockSize === undefined
        ? this.transact('ReadFromPipeOut', address, data.length, data)
        : this.transact('ReadFromBlockPipeOut', address, blockSize, data.length, data),
    );
  }

  async writeRegister(address: number, value: number): Promise<void> {
    await this.exclusively(() => this.transact('WriteRegister', address, value));
  }

  async readRegister(address: number): Promise<number> {
    const value: [number] = [0];
    await this.exclusively(() => this.transact('ReadRegister', address, value));
    return value[0];
  }

  readSensors(): Promise<Sensor[]> {
    const { sensors } = this.sdk;
    return this.exclusively(async () => {
      const set = sensors.construct();
      try {
        await this.transact('GetDeviceSensors', set);
        return Array.from({ length: sensors.count(set) }, (_, index) => {
          const { name, description, type, min, max, step, value } = sensors.at(set, index);
          return { name, description, type: SENSOR_TYPES[type] ?? 'unknown', min, max, step, value };
        });
      } finally {
        sensors.destruct(set);
      }
    });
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

  private async transact(name: keyof NativeLibrary['board'], ...args: unknown[]): Promise<number> {
    const result = await this.sdk.board[name](this.handle, ...args);
    if (result < 0) throw new FrontPanelError(name, result);
    return result;
  }

  // The handle is asked, not the device list, which is reported to drop boards that are open.
  private checkPresence(): Promise<void> {
    return this.queue.post(async () => {
      if (this.state !== 'open') return;
      if (await this.sdk.board.IsOpen(this.handle)) this.presenceCheck.refresh();
      else this.lose();
    });
  }

  private lose(): void {
    this.state = 'lost';
    this.onLost();
  }

  private wireInsOfSdk(): Bank {
    return bankOf('wire-in', (address) => {
      const value: [number] = [0];
      const code = this.sdk.host.GetWireInValue(this.handle, address, value);
      if (code < 0) throw new FrontPanelError('GetWireInValue', code);
      return value[0];
    });
  }
}
