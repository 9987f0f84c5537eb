import { resolve } from 'node:path';
import { createLogger } from '#contracts/log';
import { readBenchFile } from './config/bench-file.js';
import { Bench } from './devices/bench.js';
import { Admission } from './executor/admit.js';
import { DirectCalls } from './executor/direct-calls.js';
import { Executor } from './executor/execute.js';
import { enrolledIdentity } from './link/enrol.js';
import { GatewayClock } from './link/gateway-clock.js';
import { Uplink } from './link/uplink.js';
import { EdgeState } from './state/edge-state.js';
import { Journal } from './state/journal.js';

export interface EdgeOptions {
  dataDir: string;
  join?: string;
  /** The gateway's link address, if it is no longer the one in the join token. */
  gateway?: string;
}

export interface PreparedEdge {
  benchName: string;
  /** Resolves once the devices have had their first start. The link follows when the gateway can be reached. */
  start(options: EdgeOptions): Promise<{ close(): Promise<void> }>;
}

/** Checks bench.yaml and the files that it names. Nothing is stored, dialled or opened until `start`. */
export async function prepareEdge(configPath: string): Promise<PreparedEdge> {
  const config = await readBenchFile(configPath);
  const log = createLogger(config.name);
  const bench = await Bench.load(config, log);

  async function start({ dataDir, join, gateway }: EdgeOptions): Promise<{ close(): Promise<void> }> {
    const state = new EdgeState(dataDir);
    const journal = new Journal(resolve(dataDir, 'journal.jsonl'), log, {
      mustExist: state.get('identity') !== undefined,
    });
    const identity = await enrolledIdentity(state, { benchName: config.name, join, address: gateway });
    const clock = new GatewayClock();
    const admission = new Admission(identity, clock);
    const calls = new DirectCalls(admission, new Executor(bench, journal), journal, clock, log);
    const uplink = new Uplink({ identity, bench, journal, clock, admission, calls }, log);
    await bench.start();
    void uplink.run();
    return {
      async close() {
        await uplink.stop();
        await bench.close();
        await journal.close();
        state.close();
      },
    };
  }

  return { benchName: config.name, start };
}
