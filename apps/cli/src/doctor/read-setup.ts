import { dirname, resolve } from 'node:path';
import { messageOf } from '#contracts/errors';
import { type BenchBoards, boardsIn, type PeekedState, peekState, seemsRunning } from '#edge/start';
import { defaultDataDir } from '../servers/data-dir.js';
import { findEdgeFolders } from '../servers/edge-folders.js';
import type { DoctorFlags } from './doctor.js';
import { type Finding, findingsOf } from './finding.js';

export type Enrolment = NonNullable<PeekedState['enrolment']>;
export type LocalBench = BenchBoards & { edgeRunning: boolean };

export interface Setup {
  findings: Finding[];
  benches: LocalBench[];
  enrolments: Enrolment[];
}

const found = findingsOf('config');

/** What this machine is meant to be: the given bench.yaml, or else those that its edges last ran. */
export async function readSetup({
  config,
  dataDir = process.env.BENCHGATE_DATA_DIR || undefined,
}: DoctorFlags): Promise<Setup> {
  const setup: Setup = { findings: [], benches: [], enrolments: [] };
  const given = config === undefined ? undefined : await readBench(config, setup);
  if (config !== undefined && !given) return setup;

  const folders = edgeFolders(dataDir, given?.name);
  if (given) setup.benches.push({ ...given, edgeRunning: folders.some(seemsRunning) });
  for (const folder of folders) {
    const { enrolment, configPath } = readState(folder, setup);
    if (enrolment) setup.enrolments.push(enrolment);
    if (given && enrolment && enrolment.benchName !== given.name) {
      const mismatch = `${folder} belongs to bench ${enrolment.benchName}, not ${given.name}.`;
      setup.findings.push(found('failed', `${mismatch} Give that bench's own --data-dir.`));
    }
    const bench = !given && configPath !== undefined && (await readBench(configPath, setup));
    if (bench) setup.benches.push({ ...bench, edgeRunning: seemsRunning(folder) });
  }
  if (dataDir !== undefined && setup.enrolments.length === 0) {
    const advice = 'Check --data-dir, or start the edge once with --join.';
    setup.findings.push(found('warning', `No edge has joined a gateway from ${dataDir}. ${advice}`));
  }
  return setup;
}

/** What a stopped `up` or `demo` left behind has no gateway to reach, and counts only if it is asked for. */
function edgeFolders(dataDir?: string, benchName?: string): string[] {
  if (dataDir !== undefined) return findEdgeFolders(dataDir, benchName);
  return findEdgeFolders(defaultDataDir(), benchName).filter(
    (folder) => dirname(folder) === resolve(defaultDataDir('edges')) || seemsRunning(folder),
  );
}

async function readBench(path: string, { findings }: Setup): Promise<BenchBoards | undefined> {
  try {
    const bench = await boardsIn(path);
    findings.push(found('ok', `${path} describes bench ${bench.name}. Real boards: ${bench.boards.length}.`));
    return bench;
  } catch (error) {
    findings.push(
      found('failed', `Correct the bench's file, or give another as --config. ${messageOf(error)}`),
    );
    return undefined;
  }
}

function readState(folder: string, { findings }: Setup): PeekedState {
  try {
    return peekState(folder);
  } catch (error) {
    const advice = "Run this as the edge's user. If the edge was writing to it just now, run this again.";
    findings.push(found('failed', `Cannot read the state in ${folder} (${messageOf(error)}). ${advice}`));
    return {};
  }
}
