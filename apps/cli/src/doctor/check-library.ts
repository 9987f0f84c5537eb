import type { LibraryProbe } from '#frontpanel/board/probe-library';
import { type Finding, findingsOf } from './finding.js';

const found = findingsOf('library');

export function checkLibrary(
  { library, failure }: LibraryProbe,
  { needsBoards, namesLibrary }: { needsBoards: boolean; namesLibrary: boolean },
): Finding {
  const loaded = library
    ? `FrontPanel SDK ${library.version}, ${library.axi ? 'with' : 'without'} AXI, from ${library.path}. `
    : '';
  if (failure === undefined) return found('ok', loaded.trimEnd());
  if (needsBoards) return found('failed', loaded + failure);
  const installed = namesLibrary || library !== undefined;
  return found(installed ? 'warning' : 'skipped', `Only a real board needs this. ${loaded}${failure}`);
}
