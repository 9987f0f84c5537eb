import { setTimeout as sleep } from 'node:timers/promises';
import { BenchgateError, messageOf } from '#contracts/errors';
import { createLogger } from '#contracts/log';
import { readBenchFile } from './config/bench-file.js';
import { Bench } from './devices/bench.js';
import { LocalRequests, type LocalAnswer, type LocalRequest } from './hold/local-requests.js';
import { openDataFolder } from './open-data-folder.js';
import { runEdge, type EdgeOptions, type RunningEdge } from './run-edge.js';
import { EdgeState } from './state/edge-state.js';

export type { EdgeOptions, LocalAnswer };
export { probeLink } from './link/probe-link.js';
export { peekState, seemsRunning, type PeekedState } from './state/peek-state.js';

const POLL_MS = 20;
/** A running edge takes a request well within this. */
const TAKEN_WITHIN_MS = 500;
const STARTED_WITHIN_MS = 40_000;
const ANSWERED_WITHIN_MS = 300_000;

export interface PreparedEdge {
  benchName: string;
  start(options: EdgeOptions): Promise<RunningEdge>;
  /** Joins the gateway, or makes sure that it has, and opens no device. */
  enrol(options: EdgeOptions): Promise<void>;
}

/** Checks bench.yaml and the files that it names. Nothing is stored, dialled or opened yet. */
export async function prepareEdge(configPath: string): Promise<PreparedEdge> {
  const config = await readBenchFile(configPath);
  const log = createLogger(config.name);
  const bench = await Bench.load(config, log);
  return {
    benchName: config.name,
    start: (options) => runEdge({ bench, configPath, log }, options),
    async enrol({ dataDir, join, gateway }) {
      const { state, journal } = await openDataFolder(dataDir, {
        benchName: config.name,
        join,
        address: gateway,
        configPath,
        log,
      });
      await journal.close();
      state.close();
    },
  };
}

export async function benchNameIn(configPath: string): Promise<string> {
  return (await readBenchFile(configPath)).name;
}

export interface BenchBoards {
  name: string;
  /** Without the simulated ones. */
  boards: { device: string; serial: string }[];
}

export async function boardsIn(configPath: string): Promise<BenchBoards> {
  const { name, devices } = await readBenchFile(configPath);
  const boards = devices.flatMap(({ name: device, app, serial, simulate }) =>
    simulate || app === undefined || serial === undefined ? [] : [{ device, serial }],
  );
  return { name, boards };
}

/** Has the edge of this data folder carry out a request. If it is not running, this process stands in for it. */
export async function askEdge(dataDir: string, request: LocalRequest): Promise<LocalAnswer> {
  const requests = new LocalRequests(dataDir);
  const id = requests.post(request);
  const postedAt = performance.now();
  for (;;) {
    const answer = requests.collectAnswer(id);
    if (answer) return answer;
    const waited = performance.now() - postedAt;
    const taken = requests.isTaken(id);
    if (waited > (taken ? ANSWERED_WITHIN_MS : STARTED_WITHIN_MS))
      throw new BenchgateError(
        'unavailable',
        'Its edge is running but does not answer. Kill the edge, and run this again.',
      );
    if (!taken && waited > TAKEN_WITHIN_MS) await standIn(dataDir);
    await sleep(POLL_MS);
  }
}

/** Does nothing while an edge that is starting, or frozen, has the folder. */
async function standIn(dataDir: string): Promise<void> {
  const state = await Promise.try(() => new EdgeState(dataDir)).catch(() => undefined);
  if (!state) return;
  const configPath = state.get('configPath');
  state.close();
  if (!configPath) throw new BenchgateError('not_found', 'No edge has joined a gateway from there.');
  const edge = await prepareEdge(configPath).catch((error: unknown) => {
    throw new BenchgateError(
      'invalid_config',
      `${messageOf(error)}\nThe request stands, and is carried out when the edge next starts.`,
    );
  });
  await (await edge.start({ dataDir, withoutLink: true })).close();
}
