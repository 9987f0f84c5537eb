import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Board } from '../board/board.js';

/**
 * Takes the first bitstream that an app loads for its own design. Whenever the app loads that one, the board
 * gets the holder's build instead, if there is one.
 */
export class DesignSwap {
  readonly board: Board;
  private ownDesign?: string;

  constructor(board: Board, build?: string) {
    const configure = async (bitstream: Uint8Array): Promise<void> => {
      const design = hash('sha256', bitstream);
      this.ownDesign ??= design;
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

  get hasLoaded(): boolean {
    return this.ownDesign !== undefined;
  }
}
