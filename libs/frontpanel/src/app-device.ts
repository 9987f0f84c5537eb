import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { cancelledBeforeStart } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor } from '#contracts/tools';
import { USE_BITSTREAM } from '#contracts/use-bitstream';
import type { Device, DeviceCallControl, DeviceHost } from '#device/device';
import { AppSupervisor } from './host/app-supervisor.js';
import { TrialBuilds } from './host/trial-builds.js';
import type { Start, Started } from './ipc/messages.js';
import { type AppPackage, readAppPackage } from './package/app-package.js';

export interface AppDeviceOptions {
  name: string;
  packagePath: string;
  board: { serial: string; simulated: boolean; logFile?: string };
  memoryMb?: number;
  log: (line: string) => void;
}

/** Checks the package, and throws `invalid_config` if it is unusable. Nothing runs until `start`. */
export async function createAppDevice(options: AppDeviceOptions): Promise<Device> {
  return new AppDevice(await readAppPackage(options.packagePath), options);
}

/** One app on one board, as a device. */
class AppDevice implements Device {
  descriptor: DeviceDescriptor;
  hasLoadedDesign = false;
  private readonly supervisor: AppSupervisor;
  private host?: DeviceHost;
  private trials?: TrialBuilds;
  private lastStart?: Start;
  private loadsOwnDesign = false;
  private restoreWasTried = false;
  /** Set while the app is restarted on purpose, which its holder need not be told. */
  private restarting = false;
  private abandonFetch?: (reason: BenchgateError) => void;

  constructor(
    private readonly app: AppPackage,
    { name, board, memoryMb, log }: AppDeviceOptions,
  ) {
    const { folder, main, simulation, declared } = app;
    this.descriptor = {
      name,
      kind: app.kind,
      serial: board.serial,
      simulated: board.simulated,
      state: 'starting',
      detail: declared?.leftOut ?? '',
      permissions: app.permissions,
      tools: declared?.tools ?? [],
      safeState: app.safeState,
      version: app.version,
      page: app.page && hash('sha256', app.page),
      takesBitstream: !declared?.names.includes(USE_BITSTREAM.name),
    };
    this.supervisor = new AppSupervisor({
      launch: { folder, main, simulation, declaredNames: declared?.names, board },
      memoryMb,
      log,
      onOpened: (wasUnplugged) => this.decideStart(wasUnplugged),
      onLoadingDesign: () => (this.hasLoadedDesign = !board.simulated),
      onStarted: (started, wasUnplugged) => this.noteStart(started, wasUnplugged),
      onTools: (names) => this.offer(new Set(names)),
      onState: (state) => this.host?.show(state),
      onDown: (ending) => this.describe(ending),
    });
  }

  get page(): string | undefined {
    return this.app.page;
  }

  get needsRestoring(): boolean {
    return this.trials?.mayBeLoaded === true && !this.restoreWasTried;
  }

  start(host: DeviceHost): Promise<void> {
    this.host = host;
    this.hasLoadedDesign = false;
    this.trials = new TrialBuilds(host.folder);
    return this.supervisor.start();
  }

  call(tool: string, args: JsonObject, control: DeviceCallControl): Promise<JsonText> {
    const { name, state, detail, takesBitstream } = this.descriptor;
    const { process } = this.supervisor;
    if (!process || state !== 'ready')
      return Promise.reject(notRun(`${name} is not ready (${state}). ${detail}`.trim()));
    return takesBitstream && tool === USE_BITSTREAM.name
      ? this.useBitstream(String(args.sha256), control)
      : process.call(tool, args, control);
  }

  abandon(reason: string): void {
    if (this.abandonFetch) this.abandonFetch(notRun(`${reason}.`));
    else if (this.descriptor.state === 'ready' || this.restarting)
      this.supervisor.process?.kill(`The app was stopped because ${reason}.`);
  }

  async restore(): Promise<void> {
    const failure = await this.restart();
    const reason = failure ?? (this.loadsOwnDesign ? undefined : 'The app loaded no bitstream.');
    this.restoreWasTried = true;
    if (reason) throw new BenchgateError('device_error', `Its own gateware could not be restored. ${reason}`);
  }

  close(): Promise<void> {
    this.descriptor = { ...this.descriptor, state: 'starting' };
    this.host?.show('{}');
    return this.supervisor.close();
  }

  private async useBitstream(
    sha256: string,
    { artifacts, cancellation }: DeviceCallControl,
  ): Promise<JsonText> {
    const holdId = this.host?.holdId();
    if (!this.trials || holdId === undefined) throw notRun('the bench is not held.');
    if (!this.loadsOwnDesign)
      throw notRun(
        'the app loads no bitstream when it starts, so its gateware could not be restored afterwards.',
      );
    const abandoned = new Promise<never>((_, reject) => (this.abandonFetch = reject));
    const path = await Promise.race([artifacts.fetch(sha256), abandoned]).finally(
      () => (this.abandonFetch = undefined),
    );
    if (cancellation.interrupted) throw cancelledBeforeStart();
    await this.trials.adopt(holdId, path);
    this.restoreWasTried = false;
    const failure = await this.restart();
    if (!failure) return JSON.stringify({ sha256 });
    this.trials.withdraw(holdId);
    throw new BenchgateError(
      'device_error',
      `The app does not run on that bitstream, and is going back to its own. ${failure}`,
    );
  }

  /** Resolves with why the app is not ready afterwards, if it is not. */
  private async restart(): Promise<string | undefined> {
    this.restarting = true;
    await this.close();
    this.host?.changed();
    await this.supervisor.start();
    this.restarting = false;
    const { state, detail } = this.descriptor;
    return state === 'ready' ? undefined : detail || `It is ${state}.`;
  }

  private decideStart(wasUnplugged: boolean): Start {
    const bitstream = this.trials?.buildOf(this.host?.holdId());
    // The design that is running may be a build that has been withdrawn.
    const hasRightDesign =
      !wasUnplugged && !this.restarting && (bitstream !== undefined || !this.trials?.mayBeLoaded);
    return (this.lastStart = { resuming: hasRightDesign && (this.host?.isResuming() ?? false), bitstream });
  }

  private noteStart({ keptState, loadsOwnDesign }: Started, wasUnplugged: boolean): void {
    this.loadsOwnDesign = loadsOwnDesign;
    if (loadsOwnDesign && !this.lastStart?.bitstream) this.trials?.forget();
    if (!keptState && !this.restarting)
      this.host?.wasReset(wasUnplugged ? 'its board was unplugged.' : 'its app started afresh.');
  }

  private offer(registered: Set<string>): void {
    const tools = this.app.declared?.tools.filter((tool) => registered.has(tool.name)) ?? [];
    this.describe({ state: 'ready', detail: '', tools });
  }

  private describe(change: Pick<DeviceDescriptor, 'state' | 'detail'> & Partial<DeviceDescriptor>): void {
    if (change.state !== 'ready') this.host?.show('{}');
    const detail = `${change.detail} ${this.app.declared?.leftOut ?? ''}`.trim();
    const next = { ...this.descriptor, ...change, detail };
    if (isDeepStrictEqual(next, this.descriptor)) return;
    this.descriptor = next;
    this.host?.changed();
  }
}

function notRun(reason: string): BenchgateError {
  return new BenchgateError('device_unavailable', `Nothing was run: ${reason}`);
}
