import type { CallControl } from '#contracts/cancellation';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor } from '#contracts/tools';

/**
 * Anything on a bench that has tools. The edge has authorised and validated a call before it arrives here.
 * A write arrives alone; read-only calls may overlap each other.
 */
export interface Device {
  /** The same object until the next `onChange`. */
  readonly descriptor: DeviceDescriptor;

  /** Resolves once the first attempt is ready or has failed. From then on the device recovers by itself. */
  start(onChange: () => void): Promise<void>;

  /**
   * Rejects with a `BenchgateError`: `device_unavailable` if nothing was run, `device_error` if the tool
   * failed, `interrupted` if it stopped early when asked to, `outcome_unknown` if the device was lost.
   */
  call(tool: string, args: JsonObject, control: CallControl): Promise<JsonText>;

  /** A call has outlived its deadline. Stops whatever is running, and settles every open call promptly. */
  abandon(): void;

  close(): Promise<void>;
}
