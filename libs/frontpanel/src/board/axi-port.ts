import type { AxiTransfer, Board } from './board.js';
import { viewBytes } from './bytes.js';
import type { IFPGADataPortAXI } from './device-api.js';
import { checkMoved, checkWord, hex, isWithin } from './endpoints.js';
import { FrontPanelError } from './frontpanel-error.js';

const WORD_BYTES = 4;

/** The vendor's AXI data port, on any board. Arguments are checked here, since C would truncate a bad one. */
export function axiPortOf(board: Board): IFPGADataPortAXI {
  async function move(way: 'readAxi' | 'writeAxi', transfer: AxiTransfer): Promise<number> {
    const { length } = transfer.data;
    // Whether the SDK counts a bus's padding is not known, so only a shortfall is an error here.
    const moved = Math.min(await board[way](transfer), length);
    return checkMoved(`A transfer on AXI-${transfer.bus}`, moved, length);
  }
  const lite =
    (way: 'readAxi' | 'writeAxi'): IFPGADataPortAXI['axiLite']['readBulk'] =>
    async (address, words, timeoutMs) =>
      move(way, {
        bus: 'Lite',
        address: checkAxiAddress(address, WORD_BYTES),
        data: viewWords(words),
        timeoutMs: checkTimeout(timeoutMs),
      });
  const full =
    (way: 'readAxi' | 'writeAxi'): IFPGADataPortAXI['axiFull']['read'] =>
    async (address, data) =>
      move(way, { bus: 'Full', address: checkAxiAddress(address, 1), data: viewBytes(data) });
  const stream =
    (way: 'readAxi' | 'writeAxi'): IFPGADataPortAXI['axiStream']['read'] =>
    async (data, timeoutMs) =>
      move(way, { bus: 'Stream', data: viewBytes(data), timeoutMs: checkTimeout(timeoutMs) });

  return {
    axiLite: {
      read: async (address, timeoutMs) =>
        board.readAxiWord(checkAxiAddress(address, WORD_BYTES), checkTimeout(timeoutMs)),
      write: async (address, value, timeoutMs) =>
        board.writeAxiWord(checkAxiAddress(address, WORD_BYTES), checkWord(value), checkTimeout(timeoutMs)),
      readBulk: lite('readAxi'),
      writeBulk: lite('writeAxi'),
      reset: () => board.resetAxi('Lite'),
    },
    axiFull: { read: full('readAxi'), write: full('writeAxi'), reset: () => board.resetAxi('Full') },
    axiStream: { read: stream('readAxi'), write: stream('writeAxi'), reset: () => board.resetAxi('Stream') },
  };
}

/** A negative address is refused: on a 64-bit bus it could mean two places. */
function checkAxiAddress(given: number | bigint, alignment: number): number {
  const address = typeof given === 'bigint' ? Number(given) : given;
  const refuse = (rule: string) =>
    new FrontPanelError(`Using AXI address ${hex(address)}`, 'InvalidParameter', `it must be ${rule}`);
  if (!isWithin(address, 0, Number.MAX_SAFE_INTEGER)) throw refuse('an integer from 0 to 2^53 - 1');
  if (address % alignment !== 0) throw refuse(`a multiple of ${alignment}, since addresses count bytes`);
  return address;
}

function checkTimeout(timeoutMs?: number): number | undefined {
  if (timeoutMs === undefined || isWithin(timeoutMs, 0, 2 ** 32 - 1)) return timeoutMs;
  const rule = 'it must be a whole number of milliseconds, below 2^32';
  throw new FrontPanelError(`Using a timeout of ${timeoutMs}`, 'InvalidParameter', rule);
}

function viewWords(words: Uint32Array): Uint8Array {
  if (words instanceof Uint32Array) return viewBytes(words);
  throw new TypeError('A bulk transfer on AXI-Lite takes a Uint32Array.');
}
