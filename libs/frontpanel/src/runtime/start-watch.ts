import type { Board } from '../board/board.js';

// Every other operation counts as a write, so that a new one cannot go unseen.
const READS: (keyof Board)[] = [
  'isFrontPanelEnabled',
  'readWireOuts',
  'readTriggerOuts',
  'readPipe',
  'readRegister',
  'findAxiPort',
  'readAxiWord',
  'readAxi',
  'readSensors',
  'readSettings',
];

/**
 * For an app that starts again on a held bench. Until it is ready, a running design is not loaded afresh, and
 * anything else that it does to the board is noted, since the holder has to be told.
 */
export class StartWatch {
  readonly board: Board;
  private starting = true;
  private written = false;

  constructor(board: Board) {
    this.board = new Proxy(board, {
      get: (_, name: keyof Board): unknown => {
        const member: unknown = Reflect.get(board, name);
        if (typeof member !== 'function') return member;
        const operation = member.bind(board) as (...args: unknown[]) => Promise<unknown>;
        if (!this.starting || READS.includes(name)) return operation;
        const write = (...args: unknown[]): Promise<unknown> => {
          this.written = true;
          return operation(...args);
        };
        if (name !== 'configure') return write;
        return async (bitstream: Uint8Array) =>
          (await board.isFrontPanelEnabled()) ? undefined : write(bitstream);
      },
    });
  }

  /** Whether the board is as the app found it. */
  finish(): boolean {
    this.starting = false;
    return !this.written;
  }
}
