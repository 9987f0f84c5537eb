// What an app imports as `benchgate/app`.
import type { ArtifactDescription, ArtifactReference } from '#contracts/artifacts';
import type { Progress } from '#contracts/tools';
import type { Bytes } from './board/bytes.js';
import type { IDeviceManager } from './board/device-api.js';
import type { WorkQueue } from './work-queue.js';

export type * from './board/device-api.js';
export { FrontPanelError } from './board/frontpanel-error.js';
export { WorkQueue } from './work-queue.js';
export type { ArtifactDescription, ArtifactReference, Progress };

/** All of the data, or its chunks. A chunk's buffer may be used again for the next. */
export type ArtifactData = string | Bytes | Iterable<Bytes> | AsyncIterable<Bytes>;

export interface ToolContext {
  progress: (progress: Progress) => void;
  /** Aborted when the call should stop. A long tool checks it wherever stopping is safe. */
  readonly signal: AbortSignal;
  /** Stores data that is too large for a reply. The handler returns the reference, alone or within its result. */
  saveArtifact: (
    data: ArtifactData,
    description?: Partial<ArtifactDescription>,
  ) => Promise<ArtifactReference>;
  /** The bytes behind an argument whose schema has `"x-artifact": true`. */
  readArtifact: (sha256: string) => Promise<Uint8Array>;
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

export interface ILiveState {
  /** Merges these keys into what people watching the device see. Only the latest value of each is kept. */
  publish(changes: Record<string, unknown>): void;
}

/** All that an app's page in the dashboard can do. */
export interface IPage {
  /** Calls one of this device's tools, by its own name, as the viewer. A write works only just after a click or a key. */
  call(tool: string, args?: object): Promise<unknown>;
  /** Gives what the app has published, now and at each change. It is `{}` while the app is down. */
  onState(listener: (state: Record<string, unknown>) => void): void;
}

declare global {
  /** Only in an app's page. */
  var FrontPanelPage: IPage;
  /** `mcp` is undefined unless the manifest grants `permissions.mcp`. */
  var FrontPanelAPI: {
    readonly deviceManager: IDeviceManager;
    readonly mcp: IMCP | undefined;
    readonly state: ILiveState;
  };
  var FrontPanelEnv: {
    readonly targetDeviceSerialNumbers: readonly [string];
    /** The app is starting again on a held bench, and should leave the board as it is. */
    readonly resuming: boolean;
  };
}
