import type { CallOutput } from '#contracts/call-output';
import type { CallControl } from '#contracts/cancellation';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor } from '#contracts/tools';
import type { ArtifactPort } from './artifact-port.js';

/** The edge, as a device sees it. */
export interface DeviceHost {
  /** For what the device must remember through a restart. It may not exist yet. */
  readonly folder: string;
  /** The descriptor is a new one. */
  changed(): void;
  /** The hardware is no longer as its caller left it. Said before the device is ready again. */
  wasReset(reason: string): void;
  /** Whether the bench is held, so that a start should leave the hardware as it is. */
  isResuming(): boolean;
  holdId(): string | undefined;
  /** A JSON object for those who watch the device, in place of the last. */
  show(liveState: JsonText): void;
}

export interface DeviceCallControl extends CallControl {
  artifacts: ArtifactPort;
  /** For the device to fill in. Absent where only the value is wanted, as in a script. */
  output?: CallOutput;
}

/**
 * Anything on a bench that has tools. The edge has authorised and validated a call before it arrives here.
 * A write arrives alone; read-only calls may overlap each other.
 */
export interface Device {
  /** The same object until the next `changed`. */
  readonly descriptor: DeviceDescriptor;

  /** Its tools are unknown until it has started, so its safe state cannot be checked before. */
  readonly learnsItsTools?: boolean;

  /** The HTML that `descriptor.page` is the hash of. */
  readonly page?: string;
  /** Resolves once the first attempt is ready or has failed. From then on the device recovers by itself. */
  start(host: DeviceHost): Promise<void>;

  /**
   * Rejects with a `BenchgateError`: `device_unavailable` if nothing was run, `device_error` if the tool
   * failed, `interrupted` if it stopped early when asked to, `outcome_unknown` if the device was lost.
   */
  call(tool: string, args: JsonObject, control: DeviceCallControl): Promise<JsonText>;

  /** Cuts off whatever is running, and settles every open call promptly. */
  abandon(reason: string): void;

  /** For a device that may go on with a call after `outcome_unknown`. Resolves once it can be taken to have stopped. */
  settle?(): Promise<void>;

  /** Whether its latest start put something on the hardware that outlasts it, such as gateware. */
  readonly hasLoadedDesign: boolean;

  /** Whether a holder has changed something that a safe state does not undo, such as the gateware. */
  readonly needsRestoring: boolean;

  /** Undoes it. This is tried once. */
  restore(): Promise<void>;

  /** Lets go of the hardware. `start` may follow. */
  close(): Promise<void>;
}
