import { probeLibrary } from '#frontpanel/board/probe-library';
import { checkBoards } from './check-boards.js';
import { checkGateway, checkLink } from './check-gateway.js';
import { checkLibrary } from './check-library.js';
import { checkUdev } from './check-udev.js';
import type { DoctorFlags } from './doctor.js';
import { type Finding, findingsOf } from './finding.js';
import { readSetup } from './read-setup.js';

/** Every check but that of Node. None of them opens a board, or changes anything. */
export async function examine(flags: DoctorFlags): Promise<Finding[]> {
  const { findings, benches, enrolments } = await readSetup(flags);
  const isClient = Boolean(process.env.BENCHGATE_URL?.trim());
  const [probe, ...reach] = await Promise.all([
    probeLibrary(),
    isClient ? checkGateway() : [],
    ...enrolments.map(checkLink),
  ]);
  const namesLibrary = Boolean(process.env.BENCHGATE_FRONTPANEL_LIB);
  const needsBoards = benches.length > 0 ? benches.some(({ boards }) => boards.length > 0) : namesLibrary;
  const checksUdev = process.platform === 'linux' && (needsBoards || probe.library !== undefined);
  const noGateway = findingsOf('gateway')(
    'skipped',
    "No gateway is known, so its clock was not compared either. Set BENCHGATE_URL, or give an enrolled edge's --data-dir.",
  );
  return [
    ...findings,
    checkLibrary(probe, { needsBoards, namesLibrary }),
    ...(checksUdev ? [checkUdev(needsBoards)] : []),
    ...(probe.serials ? checkBoards(probe.serials, benches) : []),
    ...(isClient || enrolments.length > 0 ? reach.flat() : [noGateway]),
  ];
}
