import type { SimulatedBoard } from './board.js';
import type { Commands } from './parser/command-table.js';
import type { Setting, Settings } from './settings.js';

/** What sets one make of instrument apart. The parser, the status commands and the faults are shared. */
export interface Model {
  /** Its answer to `*IDN?`, with `{serial}` in it. */
  identity: string;
  channels?: number;
  /** One named `output` is the switch of a source's output or a load's input. */
  settings: Record<string, Setting>;
  start(rig: Rig): Behaviour;
}

export interface Rig {
  settings: Settings;
  board: SimulatedBoard;
  /** Between -1 and 1. */
  noise: () => number;
  /** A measured value as reply text: off by up to `spread`, or an overload if one was injected. */
  reading: (value: number, spread: number) => string;
}

export interface Behaviour {
  commands: Commands;
  /** Catches up with what the instrument does by itself, such as protecting or ramping. */
  settle?(): void;
  /** Latches the protection, once an injected trip has switched the outputs off. */
  trip?(): void;
}
