import { mkdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Logger } from '#contracts/log';
import { within } from '#contracts/within';
import { leftAsItWas } from '#rules/safe-states';
import { ArtifactSpool } from './artifacts/artifact-spool.js';
import { GrowingArtifacts } from './artifacts/growing-artifacts.js';
import { DeployedApp } from './deploy/deployed-app.js';
import { DeployedProfiles } from './deploy/deployed-profiles.js';
import type { Bench } from './devices/bench.js';
import { Admission } from './executor/admit.js';
import { DirectCalls } from './executor/direct-calls.js';
import { Executor } from './executor/execute.js';
import { OpenCalls } from './executor/open-calls.js';
import { OwnActions } from './executor/own-actions.js';
import { OwnCalls } from './executor/own-calls.js';
import { BenchHandover } from './hold/bench-handover.js';
import { HoldKeeper } from './hold/hold-keeper.js';
import { LocalRequests, type LocalAnswer, type LocalRequest } from './hold/local-requests.js';
import { CatchUp, Restoration } from './hold/refit.js';
import type { Job } from './jobs/job-steps.js';
import { Jobs } from './jobs/jobs.js';
import { RunMarks } from './jobs/run-marks.js';
import { GatewayClock } from './link/gateway-clock.js';
import { Transfers } from './link/transfers.js';
import { Uplink } from './link/uplink.js';
import { openDataFolder } from './open-data-folder.js';

const LINK_WITHIN_MS = 3000;

export interface EdgeOptions {
  dataDir: string;
  join?: string;
  /** The gateway's link address, if it is no longer the one in the join token. */
  gateway?: string;
  /** Only to carry out the requests made at this PC. */
  withoutLink?: boolean;
}

export interface RunningEdge {
  close(): Promise<void>;
}

/** Resolves once the devices have had their first start. The link follows when the gateway can be reached. */
export async function runEdge(
  { bench, configPath, log }: { bench: Bench; configPath: string; log: Logger },
  { dataDir, join, gateway, withoutLink }: EdgeOptions,
): Promise<RunningEdge> {
  const { state, journal, identity } = await openDataFolder(dataDir, {
    benchName: bench.name,
    join,
    address: gateway,
    configPath,
    log,
  });
  const clock = new GatewayClock();
  const admission = new Admission(identity, clock);
  const keeper = new HoldKeeper(state, clock, log);
  const scratch = resolve(dataDir, 'scratch');
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  const transfers = new Transfers(identity, clock);
  const spool = new ArtifactSpool(resolve(dataDir, 'artifacts'), transfers, log);
  const artifactParts = { scratch, spool, transfers, clock };
  const growing = new GrowingArtifacts(resolve(dataDir, 'records'), artifactParts, log);
  const executor = new Executor(bench, keeper, journal, artifactParts);
  const actions = new OwnActions(journal, clock);
  const open = new OpenCalls();
  const own = new OwnCalls(executor, actions, open);
  const deployParts = { bench, keeper, state, transfers, actions, scratch, log };
  const deployed = bench.all
    .filter(({ config }) => config.allowDeploy)
    .map((device) => new DeployedApp(device, resolve(dataDir, 'apps', device.name), deployParts));
  const profiles = bench.profiles && new DeployedProfiles(bench.profiles, state, log);
  const refits = [
    ...bench.all.flatMap((device) => [new Restoration(device, actions), new CatchUp(device)]),
    ...deployed,
  ];
  const handover = new BenchHandover(bench, open, own, refits);
  const runMarks = new RunMarks(state);
  const makeSafe = (cause: string, job: Job): Promise<string | undefined> =>
    keeper.makeSafeWithinHold(cause, job, {
      stopOthers: () => jobs.stopAllBut(job, `${cause}, and the bench was put in its safe state.`),
      run: () => handover.makeSafeWithinHold(cause),
    });
  const jobs: Jobs = new Jobs({
    bench,
    keeper,
    executor,
    actions,
    own,
    open,
    journal,
    clock,
    growing,
    runMarks,
    makeSafe,
  });
  const calls = new DirectCalls({ admission, executor, jobs, open, journal, clock, log });
  const uplink = new Uplink(
    { identity, bench, journal, clock, admission, calls, jobs, open, keeper, spool, deployed, profiles },
    log,
  );
  const requests = new LocalRequests(dataDir);

  async function carryOut(id: string, { action, by, reason }: LocalRequest): Promise<LocalAnswer> {
    await actions.record({ tool: `${action}_bench`, cause: by }, JSON.stringify({ reason }), async () => {
      if (action === 'stop')
        keeper.stop({ id, by, reason, untilResumed: true, at: clock.known ? clock.now() : 0 });
      else keeper.resume();
      await keeper.settled();
      return 'null';
    });
    const { hold, failure } = keeper.status;
    const doubt = action === 'stop' ? leftAsItWas(bench.catalog) : undefined;
    return { bench: bench.name, handsOn: hold?.handsOn ?? false, failure: failure || undefined, doubt };
  }

  profiles?.load();
  for (const app of deployed) await app.load();
  const started = bench
    .start(keeper, actions, resolve(dataDir, 'devices'))
    .then(() => keeper.devicesStarted());
  keeper.start(handover);
  runMarks.recover((id) =>
    keeper.stop({ id, by: 'its edge', reason: `a crash had cut off run ${id}`, untilResumed: false, at: 0 }),
  );
  requests.serve(carryOut, log);
  // Outputs may be on, and a Stop must not wait for the slowest app (P9).
  await (keeper.inUse ? within(LINK_WITHIN_MS, started, () => undefined) : started);
  if (!withoutLink) void uplink.run();
  await started;
  return {
    async close() {
      await uplink.stop();
      for (const app of deployed) app.want(undefined);
      await requests.close();
      await keeper.close();
      if (keeper.inUse && !withoutLink && bench.all.some(({ descriptor }) => !descriptor.simulated))
        log.warn('The bench is held, so its devices are left as they are');
      await bench.close();
      jobs.close();
      spool.close();
      transfers.close();
      await journal.close();
      state.close();
    },
  };
}
