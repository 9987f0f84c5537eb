import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment, DeploymentStatus } from '#contracts/catalog';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { Logger } from '#contracts/log';
import { recordedText } from '#contracts/recorded-text';
import type { Device } from '#device/device';
import { unpackApp } from '#frontpanel/package/unpack-app';
import type { BenchDevice } from '../devices/bench-device.js';
import type { Bench } from '../devices/bench.js';
import type { OwnActions } from '../executor/own-actions.js';
import type { HoldKeeper } from '../hold/hold-keeper.js';
import type { Refit, RefitTools } from '../hold/refit.js';
import { isPassing, type Transfers } from '../link/transfers.js';
import type { EdgeState } from '../state/edge-state.js';

const RETRY_MS = 2000;

export interface DeployParts {
  bench: Bench;
  keeper: HoldKeeper;
  state: EdgeState;
  transfers: Transfers;
  actions: OwnActions;
  scratch: string;
  log: Logger;
}

interface Wanted {
  deployment: Deployment;
  superseded: AbortController;
  /** Once the package is fetched and checked. */
  driver?: Device;
}

/** Which package one device runs. A new one is fetched and checked at any time, and switched to between holds. */
export class DeployedApp implements Refit {
  private status: DeploymentStatus;
  private wanted?: Wanted;
  private switching = false;

  constructor(
    readonly device: BenchDevice,
    /** Holds the running package and the one before it, each in a folder named for its hash. */
    private readonly folder: string,
    private readonly parts: DeployParts,
  ) {
    this.status = parts.state.get(`deployment ${device.name}`) ?? { running: null };
  }

  /** An unplugged board could not show whether the new app works. */
  get isDue(): boolean {
    return (
      this.wanted?.driver !== undefined &&
      this.device.descriptor.state !== 'unplugged' &&
      !this.parts.keeper.status.stopped
    );
  }

  /** Before the device's first start. */
  async load(): Promise<void> {
    const { running } = this.status;
    try {
      if (running)
        await this.device.replace(await this.parts.bench.driverFor(this.device, this.pathOf(running)));
    } catch (error) {
      const failure = `Package ${String(running)} no longer loads, so bench.yaml's app runs. ${messageOf(error)}`;
      this.parts.log.error({ device: this.device.name }, failure);
      this.status = { ...this.status, running: null, failure: recordedText(failure) };
    }
    await this.prune();
    this.device.showDeployment(this.status);
  }

  want(deployment: Deployment | undefined): void {
    if (deployment?.id === this.wanted?.deployment.id) return;
    this.wanted?.superseded.abort();
    this.wanted = undefined;
    if (!deployment || deployment.id === this.status.lastId) return;
    // This is how a deployment that is waiting is taken back.
    if (deployment.sha256 === this.status.running && !this.switching) return this.finish(deployment, {});
    const wanted: Wanted = (this.wanted = { deployment, superseded: new AbortController() });
    this.prepare(deployment, wanted.superseded.signal).then(
      (driver) => (wanted.driver = driver),
      (error: unknown) => (wanted.superseded.signal.aborted ? undefined : this.refuse(deployment, error)),
    );
  }

  async carryOut({ runSafeState, unlessStopped }: RefitTools): Promise<string | undefined> {
    const { device, wanted, status } = this;
    if (!wanted?.driver) return undefined;
    const { deployment, driver } = wanted;
    const old = device.driver;
    device.written ||= old.descriptor.state === 'ready';
    this.switching = true;
    try {
      await this.record(deployment, async () => {
        await unlessStopped(device.replace(driver));
        const failure = driver.descriptor.state === 'ready' ? await runSafeState() : driver.descriptor.detail;
        if (failure !== undefined) throw new BenchgateError('device_error', failure);
        const { sha256: running, id: lastId } = deployment;
        const previous = running === status.running ? status.previous : status.running;
        // An edge that could not remember this would go back to the old app at its next start, unseen.
        this.parts.state.set(`deployment ${device.name}`, { running, previous, lastId });
        this.finish(deployment, { running, previous });
      });
    } catch (error) {
      await unlessStopped(device.replace(old)).catch(() => undefined);
      await runSafeState();
      this.finish(deployment, {
        failure: `The earlier app is back, because the new one failed: ${messageOf(error)}`,
      });
    }
    this.switching = false;
    await this.prune();
    const other = device.driver === old ? driver : old;
    return other.hasLoadedDesign && !device.driver.hasLoadedDesign
      ? `${device.name} still has another app's gateware, since the app that runs now loaded none. Power-cycle its board.`
      : undefined;
  }

  private record({ sha256, by }: Deployment, act: () => Promise<void>): Promise<void> {
    const args = { from: this.status.running, to: sha256 };
    const action = { tool: 'switch_app', cause: `deployed by ${by}`, args };
    return this.parts.actions.recordRefit(this.device, action, act);
  }

  private async refuse(deployment: Deployment, error: unknown): Promise<void> {
    const refusal = new BenchgateError('invalid_config', messageOf(error));
    await this.record(deployment, () => Promise.reject(refusal)).catch(() => undefined);
    this.finish(deployment, { failure: refusal.message });
  }

  private async prepare({ sha256 }: Deployment, signal: AbortSignal): Promise<Device> {
    const { bench, transfers, scratch } = this.parts;
    if (sha256 === null) return bench.driverFor(this.device, this.device.config.app);
    const folder = this.pathOf(sha256);
    while (!existsSync(folder)) {
      const archive = join(scratch, `${randomUUID()}.fpp`);
      try {
        await transfers.download(sha256, archive, signal);
        await unpackApp(archive, folder);
      } catch (error) {
        if (!isPassing(error)) throw error;
        await sleep(RETRY_MS, undefined, { signal, ref: false });
      } finally {
        await rm(archive, { force: true });
      }
    }
    return bench.driverFor(this.device, folder);
  }

  private finish({ id }: Deployment, { failure, ...outcome }: Partial<DeploymentStatus>): void {
    const { device, parts } = this;
    if (this.wanted?.deployment.id === id) this.wanted = undefined;
    if (failure) parts.log.error({ device: device.name }, `A deployment failed. ${failure}`);
    this.status = { ...this.status, ...outcome, lastId: id, failure: failure && recordedText(failure) };
    device.showDeployment(this.status);
    try {
      parts.state.set(`deployment ${device.name}`, this.status);
    } catch (error) {
      parts.log.error({ err: error }, 'Cannot store how a deployment ended');
    }
  }

  private async prune(): Promise<void> {
    const { running, previous } = this.status;
    try {
      await mkdir(this.folder, { recursive: true });
      for (const name of await readdir(this.folder))
        if (name !== running && name !== previous && !this.wanted)
          await rm(this.pathOf(name), { recursive: true });
    } catch (error) {
      this.parts.log.warn({ err: error }, 'Cannot remove an old package');
    }
  }

  private pathOf(sha256: string): string {
    return join(this.folder, sha256);
  }
}
