// The entry of the process that `probeLibrary` starts.
import { messageOf } from '#contracts/errors';
import { listBoards } from './list-boards.js';
import type { LibraryProbe } from './probe-library.js';

/** Resolves once sent, so that a crash in the next step cannot lose it. */
const tell = (news: LibraryProbe): Promise<unknown> =>
  new Promise((resolve) => process.send?.(news, resolve));

try {
  // koffi is native too, and may be what fails to load.
  const { loadNativeLibrary } = await import('./native-library.js');
  const sdk = loadNativeLibrary();
  await tell({ library: { path: sdk.path, version: sdk.version, axi: sdk.axi !== undefined } });
  await tell({ serials: await listBoards(sdk) });
} catch (error) {
  await tell({ failure: messageOf(error) });
}
