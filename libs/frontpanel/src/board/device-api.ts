// The part of `benchgate/app` that reaches the board. Names that start with "I" follow the vendor's Platform API.
import type { DeviceInfo, Sensor } from './board.js';
import type { Bytes } from './bytes.js';
import type { DataPort } from './data-port.js';

export type { AxiGateware, Gateware } from './gateware.js';
export type { DeviceInfo as IDeviceInfo, Sensor };

export type IFPGADataPortClassic = Omit<DataPort, 'forgetHostState'>;

/** 32-bit registers, at byte addresses that are multiples of 4. */
export interface IFPGADataPortAXILite {
  read(address: number | bigint, timeoutMs?: number): Promise<number>;
  write(address: number | bigint, value: number, timeoutMs?: number): Promise<void>;
  readBulk(address: number | bigint, words: Uint32Array, timeoutMs?: number): Promise<number>;
  writeBulk(address: number | bigint, words: Uint32Array, timeoutMs?: number): Promise<number>;
  reset(): Promise<void>;
}

export interface IFPGADataPortAXIFull {
  read(address: number | bigint, buffer: Bytes): Promise<number>;
  write(address: number | bigint, data: Bytes): Promise<number>;
  reset(): Promise<void>;
}

export interface IFPGADataPortAXIStream {
  read(buffer: Bytes, timeoutMs?: number): Promise<number>;
  write(data: Bytes, timeoutMs?: number): Promise<number>;
  reset(): Promise<void>;
}

/** A transfer resolves to its length in bytes, and rejects if it falls short. */
export interface IFPGADataPortAXI {
  readonly axiLite: IFPGADataPortAXILite;
  readonly axiFull: IFPGADataPortAXIFull;
  readonly axiStream: IFPGADataPortAXIStream;
}

export interface IFPGAConfiguration {
  loadConfigurationFromMemory(
    bitstream: ArrayBuffer | ArrayBufferView,
    onProgress?: (total: number, completed: number) => void,
  ): Promise<void>;
}

export interface IDeviceSettings {
  getKeys(): Promise<string[]>;
  getValue(key: string): Promise<string | number | undefined>;
}

export interface IDevice {
  getDeviceInfo(): Promise<DeviceInfo>;
  getDeviceSensors(): Promise<Sensor[]>;
  /** Undefined for a board without settings, such as the simulated one. */
  getDeviceSettings(): Promise<IDeviceSettings | undefined>;
  /** Whether the FPGA runs a design that has a FrontPanel host interface. */
  isFrontPanelEnabled(): Promise<boolean>;
  getFPGAConfiguration(): IFPGAConfiguration;
  getFPGADataPortClassic(): Promise<IFPGADataPortClassic>;
  /** Rejects unless the running design has one. On a real board it needs SDK 6. */
  getFPGADataPortAXI(): Promise<IFPGADataPortAXI>;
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
