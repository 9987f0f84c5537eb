import type { CallOutput } from '#contracts/call-output';
import type { CallControl } from '#contracts/cancellation';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor, ToolDescriptor } from '#contracts/tools';
import type { ArtifactPort } from './artifact-port.js';

export interface OwnAction {
  tool: string;
  cause: string;
  args?: JsonObject;
}

/** A step of another tool's sweep or sequence. It is allowed as that tool is, and only within such a job. */
export interface ToolPart {
  tool: ToolDescriptor;
  partOf: string;
}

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
  /** Puts what the device does unasked in the history, before it is done. */
  record(action: OwnAction & { serial: string }, act: (wire: string[]) => Promise<void>): Promise<void>;
}

export interface DeviceCallControl extends CallControl {
  artifacts: ArtifactPort;
  /** For the device to fill in. Absent where only the value is wanted, as in a script. */
  output?: CallOutput;
  /** For the device to add to: a line for each message to its hardware, and each reply. */
  wire: string[];
  /** If not, a call that the device finds dangerous is refused with `found_dangerous`. */
  mayBeDangerous: boolean;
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

  part?(name: string): ToolPart | undefined;

  /** Cuts off whatever is running, and settles every open call promptly. */
  abandon(reason: string): void;

  /** For a device that may go on with a call after `outcome_unknown`. Resolves once it can be taken to have stopped. */
  settle?(): Promise<void>;

  /** Whether its latest start put something on the hardware that outlasts it, such as gateware. */
  readonly hasLoadedDesign: boolean;

  /** Whether a holder has changed something that a safe state does not undo, such as the gateware. */
  readonly needsRestoring: boolean;

  /** What the history calls that, if it is not the gateware. */
  readonly restoration?: OwnAction;

  /** Undoes it. This is tried once. */
  restore(): Promise<void>;

  /** Lets go of the hardware. `start` may follow. */
  close(): Promise<void>;
}
