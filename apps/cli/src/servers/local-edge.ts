import { fork, type ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchgateError, messageOf, type ErrorCode } from '#contracts/errors';
import type { RunningGateway } from '#gateway/start';

const RESTART_AFTER_MS = 2000;

export interface EdgeMessage {
  benchName?: string;
  failure?: { code: ErrorCode; message: string };
}

interface Launch {
  child: ChildProcess;
  benchName: Promise<string>;
  /** Rejects with the reason when the process ends. */
  ended: Promise<never>;
}

/** An edge in a process of its own beside a gateway, started again if it dies. */
export class LocalEdge {
  private launch: Launch;
  private stopping = false;

  constructor(private readonly configPath: string) {
    this.launch = launch(configPath);
  }

  /** Resolves once bench.yaml has been found good. */
  get benchName(): Promise<string> {
    return this.launch.benchName;
  }

  /** Resolves once the bench has published its tools. */
  async link(gateway: RunningGateway, dataRoot: string): Promise<void> {
    await this.linkOnce(gateway, dataRoot);
    void this.keepRunning(gateway, dataRoot);
  }

  async stop(): Promise<void> {
    this.stopping = true;
    if (this.launch.child.connected) this.launch.child.disconnect();
    await this.launch.ended.catch(() => undefined);
  }

  private async linkOnce({ local }: RunningGateway, dataRoot: string): Promise<void> {
    const { child, benchName, ended } = this.launch;
    const name = await benchName;
    const dataDir = join(dataRoot, 'edges', name);
    child.send(
      { dataDir, ...(await local.admitEdge(name, { hasState: existsSync(dataDir) })) },
      () => undefined,
    );
    await Promise.race([local.online(name), ended]);
  }

  private async keepRunning(gateway: RunningGateway, dataRoot: string): Promise<void> {
    for (;;) {
      const reason = await this.launch.ended.catch(messageOf);
      await sleep(RESTART_AFTER_MS);
      if (this.stopping) return;
      console.error(`Starting the edge for ${this.configPath} again. ${reason}`);
      this.launch = launch(this.configPath);
      // A failure ends the process, and so comes round again.
      await this.linkOnce(gateway, dataRoot).catch(() => this.launch.child.kill());
    }
  }
}

function launch(configPath: string): Launch {
  const child = fork(new URL('./local-edge-process.js', import.meta.url), [configPath], {
    env: { ...process.env, DATABASE_URL: undefined, BENCHGATE_SECRET: undefined, BENCHGATE_TOKEN: undefined },
    execArgv: [...process.execArgv, '--disable-warning=ExperimentalWarning'],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const named = Promise.withResolvers<string>();
  let reason: BenchgateError | undefined;
  child.on('message', ({ benchName, failure }: EdgeMessage) => {
    if (benchName) named.resolve(benchName);
    if (failure) reason = new BenchgateError(failure.code, failure.message);
  });
  const ended = new Promise<never>((_, reject) => {
    child.once('exit', (code, signal) => {
      // Its last message may still be on the way.
      setImmediate(() =>
        reject(reason ?? new BenchgateError('unavailable', `The edge ended with ${String(signal ?? code)}.`)),
      );
    });
  });
  return { child, benchName: Promise.race([named.promise, ended]), ended };
}
