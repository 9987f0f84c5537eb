// The part of `benchgate/app` that reaches the board. Names that start with "I" follow the vendor's Platform API.
import type { DeviceInfo, Sensor } from './board.js';
import type { DataPort } from './data-port.js';

export type { Gateware } from './gateware.js';
export type { DeviceInfo as IDeviceInfo, Sensor };

export type IFPGADataPortClassic = Omit<DataPort, 'forgetHostState'>;

export interface IFPGAConfiguration {
  loadConfigurationFromMemory(
    bitstream: ArrayBuffer | ArrayBufferView,
    onProgress?: (total: number, completed: number) => void,
  ): Promise<void>;
}

export interface IDevice {
  getDeviceInfo(): Promise<DeviceInfo>;
  getDeviceSensors(): Promise<Sensor[]>;
  /** Whether the FPGA runs a design that has a FrontPanel host interface. */
  isFrontPanelEnabled(): Promise<boolean>;
  getFPGAConfiguration(): IFPGAConfiguration;
  getFPGADataPortClassic(): Promise<IFPGADataPortClassic>;
  close(): void;
}

export type DisconnectListener = (sender: IDeviceManager, serial: string) => unknown;

export interface IDeviceManager {
  startMonitoring(): Promise<void>;
  stopMonitoring(): Promise<void>;
  /** Refuses every serial number but the one in `FrontPanelEnv`. */
  openDevice(serial: string): Promise<IDevice>;
  readonly deviceDisconnectedEvent: { subscribeAsync(listener: DisconnectListener): { cancel(): void } };
}
