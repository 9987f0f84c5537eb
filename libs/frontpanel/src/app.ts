// What an app imports as `benchgate/app`. Names that start with "I" follow the vendor's Platform API.
import type { Progress } from '#contracts/tools';
import type { DeviceInfo, Sensor } from './board/board.js';
import type { DataPort } from './board/data-port.js';
import type { WorkQueue } from './work-queue.js';

export { FrontPanelError } from './board/frontpanel-error.js';
export type { Gateware } from './board/gateware.js';
export { WorkQueue } from './work-queue.js';
export type { DeviceInfo as IDeviceInfo, Progress, Sensor };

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

export interface ToolContext {
  progress: (progress: Progress) => void;
  /** Aborted when the call should stop. A long tool checks it wherever stopping is safe. */
  readonly signal: AbortSignal;
}

/** The arguments fit the tool's input schema. */
export type ToolHandler<Args = unknown> = (args: Args, context: ToolContext) => unknown;

export interface IMCP {
  /** Rejects with an error named `UndeclaredToolError` or `DuplicateToolError`. */
  register<Args>(name: string, handler: ToolHandler<Args>): Promise<void>;
  /** Rejects with an error named `UnregisteredToolError`. */
  unregister(name: string): Promise<void>;
  /** Names the queue that handlers post to. An orderly stop lets its tasks finish. */
  useWorkQueue(queue: WorkQueue): void;
  /** Publishes the registered tools. Later changes publish themselves. */
  ready(): Promise<void>;
}

declare global {
  /** `mcp` is undefined unless the manifest grants `permissions.mcp`. */
  var FrontPanelAPI: { readonly deviceManager: IDeviceManager; readonly mcp: IMCP | undefined };
  var FrontPanelEnv: {
    readonly targetDeviceSerialNumbers: readonly [string];
    /** The app is starting again on a held bench, and should leave the board as it is. */
    readonly resuming: boolean;
  };
}
