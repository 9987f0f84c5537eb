import { pathToFileURL } from 'node:url';
import type { Board } from '../board/board.js';
import type { Gateware } from '../board/gateware.js';
import type { NativeLibrary } from '../board/native-library.js';
import { SimulatedBoard } from '../board/simulated-board.js';
import type { Launch } from '../ipc/messages.js';

/** Kept, since an unplugged board is tried again and again. */
let library: NativeLibrary | undefined;

export async function openBoard({ board, simulation }: Launch, onLost: () => void): Promise<Board> {
  if (board.simulated) {
    return new SimulatedBoard({
      ...board,
      createGateware: simulation ? await importModel(simulation) : () => ({}),
    });
  }
  // Only a real board needs native code.
  const { loadNativeLibrary } = await import('../board/native-library.js');
  const { openNativeBoard } = await import('../board/open-native-board.js');
  library ??= loadNativeLibrary();
  return openNativeBoard(library, { serial: board.serial, onLost });
}

async function importModel(path: string): Promise<() => Gateware> {
  const model = (await import(pathToFileURL(path).href)) as { default?: () => Gateware };
  if (typeof model.default === 'function') return model.default;
  throw new Error(`${path} must export, as its default, a function that returns the gateware.`);
}
