import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Board } from '../board/board.js';

/**
 * Takes the first bitstream that an app loads while it starts for its own design. Whenever the app loads that
 * one, the board gets the holder's build instead, if there is one.
 */
export class DesignSwap {
  readonly board: Board;
  private starting = true;
  private ownDesign?: string;
  private lastDesign?: string;

  constructor(board: Board, build: string | undefined, onStartingLoad: () => void) {
    const configure = async (bitstream: Uint8Array): Promise<void> => {
      const design = (this.lastDesign = hash('sha256', bitstream));
      if (this.starting) {
        this.ownDesign ??= design;
        onStartingLoad();
      }
      await board.configure(
        build !== undefined && design === this.ownDesign ? await readFile(build) : bitstream,
      );
    };
    this.board = new Proxy(board, {
      get: (_, name: keyof Board): unknown => {
        const member: unknown = name === 'configure' ? configure : Reflect.get(board, name);
        return typeof member === 'function' ? member.bind(board) : member;
      },
    });
  }

  /** How many different designs the app has loaded: none, one, or several. */
  finish(): 'none' | 'one' | 'several' {
    this.starting = false;
    if (this.ownDesign === undefined) return 'none';
    return this.lastDesign === this.ownDesign ? 'one' : 'several';
  }
}
