import type { InstrumentDescriptor, InstrumentTool } from './instruments.js';
import type { JsonObject } from './json.js';
import type { ToolStep } from './safe-state.js';

export const RISKS = ['read-only', 'write', 'dangerous'] as const;
export type Risk = (typeof RISKS)[number];

export interface ToolDescriptor extends InstrumentTool {
  /** The device's own name for the tool, without its kind. */
  name: string;
  description: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  risk: Risk;
  timeoutMs: number;
  /** Which calls of this write are dangerous, in words. False where bench.yaml says that none is. */
  dangerousAtTimes?: string | false;
  /** Kept out of tools/list. It can still be found and called. */
  unlisted?: boolean;
}

export const DEVICE_STATES = ['starting', 'ready', 'unplugged', 'failed', 'hands_on'] as const;
export type DeviceState = (typeof DEVICE_STATES)[number];

export interface DeviceDescriptor {
  name: string;
  kind: string;
  /** The hardware that calls reach; empty for a device without a serial number. */
  serial: string;
  simulated: boolean;
  state: DeviceState;
  /** Why the device is not ready, or which of its tools were left out; otherwise empty. */
  detail: string;
  /** Whether the tools may be called directly, and from scripts. */
  permissions: { bindings: boolean; script: boolean };
  /** Kept while the device is not ready, so that a call meant for it never resolves to its twin. */
  tools: ToolDescriptor[];
  /** Empty if the device needs none; absent if nobody has said. */
  safeState?: ToolStep[];
  /** Of its app. */
  version?: string;
  /** The hash of its own page for the dashboard. */
  page?: string;
  /** Whether it has the tool `use_bitstream`. */
  takesBitstream?: boolean;
  instrument?: InstrumentDescriptor;
}

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}
