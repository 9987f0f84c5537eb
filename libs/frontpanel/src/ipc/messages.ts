import type { JsonObject, JsonText } from '#contracts/json';
import type { Progress } from '#contracts/tools';

/** The app process's descriptor for a pipe that carries nothing, and closes when the edge dies. */
export const LIFELINE_FD = 4;

export interface Launch {
  folder: string;
  main: string;
  simulation?: string;
  /** The names that the app may register; undefined if it has no MCP permission. */
  declaredNames?: string[];
  board: { serial: string; simulated: boolean; logFile?: string };
  /** The bench is held, and the board should be left as it is. */
  resuming: boolean;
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
  { type: 'launch'; launch: Launch } | Call | { type: 'interrupt'; id: number } | { type: 'close' };

export type FromApp =
  | { type: 'tools'; names: string[]; keptState: boolean }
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
