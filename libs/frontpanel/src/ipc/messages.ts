import type { ArtifactPort } from '#device/artifact-port';
import type { JsonObject, JsonText } from '#contracts/json';
import type { Progress } from '#contracts/tools';

export interface Launch {
  folder: string;
  main: string;
  simulation?: string;
  /** The names that the app may register; undefined if it has no MCP permission. */
  declaredNames?: string[];
  board: { serial: string; simulated: boolean; logFile?: string };
}

/** Decided once the board is open, which may be long after the launch. */
export interface Start {
  /** The bench is held, and the board should be left as it is. */
  resuming: boolean;
  /** The path of a build to load in place of the app's own. */
  bitstream?: string;
}

/** What the app did to the board before it was ready. */
export interface Started {
  keptState: boolean;
  loadsOwnDesign: boolean;
}

/** A call's use of its `ArtifactPort`, which the edge has. */
export interface Question {
  type: 'question';
  id: number;
  number: number;
  method: keyof ArtifactPort;
  args: unknown[];
}

export interface Answer {
  type: 'answer';
  number: number;
  value?: unknown;
  error?: string;
}

/** Why an app's process is of no more use. */
export interface Ending {
  state: 'unplugged' | 'failed';
  detail: string;
}

export interface Call {
  type: 'call';
  id: number;
  tool: string;
  args: JsonObject;
}

export type ToApp =
  | { type: 'launch'; launch: Launch }
  | { type: 'start'; start: Start }
  | Call
  | Answer
  | { type: 'ping' }
  | { type: 'interrupt'; id: number }
  | { type: 'close' };

export type FromApp =
  | { type: 'awaitingBoard'; detail: string }
  | { type: 'opened' }
  | { type: 'loadingDesign' }
  | { type: 'tools'; names: string[]; started: Started }
  | Question
  | { type: 'pong' }
  | { type: 'state'; state: JsonText }
  | { type: 'progress'; id: number; progress: Progress }
  | { type: 'result'; id: number; text: JsonText }
  | {
      type: 'error';
      id: number;
      code: 'device_error' | 'device_unavailable' | 'interrupted';
      message: string;
    }
  | { type: 'ended'; ending: Ending };
