export const INTERFACE_TYPES = ['unknown', 'USB2', 'PCIe', 'USB3', 'GEN3'] as const;
export const USB_SPEEDS = ['unknown', 'full', 'high', 'super'] as const;
export const SENSOR_TYPES = [
  'unknown',
  'bool',
  'integer',
  'float',
  'voltage',
  'current',
  'temperature',
  'fan rpm',
  'power',
] as const;

export interface DeviceInfo {
  deviceID: string;
  serialNumber: string;
  productName: string;
  productID: number;
  interfaceType: (typeof INTERFACE_TYPES)[number];
  usbSpeed: (typeof USB_SPEEDS)[number];
  /** In bits; 0 where the board does not say. */
  wireWidth: number;
  triggerWidth: number;
}

export type Settings = Map<string, string | number>;

export interface Sensor {
  name: string;
  description: string;
  type: (typeof SENSOR_TYPES)[number];
  min: number;
  max: number;
  step: number;
  value: number;
}

/** One value for each of a kind's 32 endpoints, lowest address first. */
export type Bank = readonly number[];

export type AxiBus = 'Lite' | 'Full' | 'Stream';

/** Addresses count bytes. On AXI-Lite, `data` is whole, aligned words. Without a timeout the SDK's applies. */
export type AxiTransfer =
  | { bus: 'Lite'; address: number; data: Uint8Array; timeoutMs?: number }
  | { bus: 'Full'; address: number; data: Uint8Array }
  | { bus: 'Stream'; data: Uint8Array; timeoutMs?: number };

/**
 * The transactions of one open board. They may be started at any time, and run in that order.
 * The data ports have checked their arguments. They reject with a `FrontPanelError`.
 */
export interface Board {
  readonly info: DeviceInfo;
  /** What the host takes the wire-ins to be just after opening or configuring. */
  readonly initialWireIns: Bank;

  configure(bitstream: Uint8Array): Promise<void>;
  isFrontPanelEnabled(): Promise<boolean>;
  writeWireIns(values: Bank): Promise<void>;
  readWireOuts(): Promise<Bank>;
  activateTriggerIn(address: number, bit: number): Promise<void>;
  /** Clears the latches on the board. */
  readTriggerOuts(): Promise<Bank>;
  /** Both resolve to the number of bytes moved. Without a block size the pipe is a plain one. */
  writePipe(address: number, data: Uint8Array, blockSize?: number): Promise<number>;
  readPipe(address: number, data: Uint8Array, blockSize?: number): Promise<number>;
  writeRegister(address: number, value: number): Promise<void>;
  readRegister(address: number): Promise<number>;
  /** Rejects unless the SDK and the running design both have an AXI data port. */
  findAxiPort(): Promise<void>;
  writeAxiWord(address: number, value: number, timeoutMs?: number): Promise<void>;
  readAxiWord(address: number, timeoutMs?: number): Promise<number>;
  /** Both resolve to the number of bytes moved. */
  writeAxi(transfer: AxiTransfer): Promise<number>;
  readAxi(transfer: AxiTransfer): Promise<number>;
  resetAxi(bus: AxiBus): Promise<void>;
  readSensors(): Promise<Sensor[]>;
  /** Undefined if the board has none. */
  readSettings(): Promise<Settings | undefined>;
  close(): Promise<void>;
}

/** The wanted board is not there to be opened. It may be later. */
export class BoardMissingError extends Error {
  override readonly name = 'BoardMissingError';
}
