import { BOARD_FAULTS, type BoardFault, type SimulatedBoard } from './board.js';
import type { Fault } from './faults.js';
import { integer, oneOf, unquoted } from './parser/arguments.js';
import type { Commands } from './parser/command-table.js';

const PLAIN_KINDS = {
  TIMeout: 'timeout',
  DISConnect: 'disconnect',
  GARBle: 'garble',
  EMPTy: 'empty',
  ERRor: 'error',
  OVERload: 'overload',
  TRIP: 'trip',
} as const;
const COUNT = integer({ min: 1, max: 1_000_000, initial: 1 });
const MILLISECONDS = integer({ min: 0, max: 600_000, initial: 1000 });
const BOARD_FAULT = oneOf('NONE', ...BOARD_FAULTS.map((fault) => fault.toUpperCase()));

interface Target {
  board: SimulatedBoard;
  inject: (fault: Fault) => void;
  removeAll: () => void;
}

/** `SIMulate:FAULt`, for someone who can reach the simulator only by SCPI. */
export function faultCommands({ board, inject, removeAll }: Target): Commands {
  const commands: Commands = {
    'SIMulate:FAULt:LATency ms[,count,matching]': ({ args: [ms = '', ...rest] }) =>
      inject({ kind: 'latency', ms: MILLISECONDS.parse(ms), ...reachOf(rest) }),
    'SIMulate:FAULt:BOARd fault': ({ args: [fault = ''] }) => {
      board.fault = BOARD_FAULT.parse(fault).toLowerCase() as BoardFault;
    },
    'SIMulate:FAULt:BOARd?': () => board.fault.toUpperCase(),
    'SIMulate:FAULt:CLEar': () => {
      removeAll();
      board.fault = 'none';
    },
  };
  for (const [node, kind] of Object.entries(PLAIN_KINDS)) {
    commands[`SIMulate:FAULt:${node} [count,matching]`] = ({ args }) => inject({ kind, ...reachOf(args) });
  }
  return commands;
}

function reachOf([count = 'DEF', matching]: string[]): Pick<Fault, 'count' | 'matching'> {
  return { count: COUNT.parse(count), matching: matching && unquoted(matching) };
}
