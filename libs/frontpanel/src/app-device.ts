import { isDeepStrictEqual } from 'node:util';
import type { CallControl } from '#contracts/cancellation';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor } from '#contracts/tools';
import type { Device, DeviceHost } from '#device/device';
import { AppProcess } from './host/app-process.js';
import type { Ending } from './ipc/messages.js';
import { type AppPackage, readAppPackage } from './package/app-package.js';

export interface AppDeviceOptions {
  name: string;
  packagePath: string;
  board: { serial: string; simulated: boolean; logFile?: string };
  log: (line: string) => void;
}

const START_TIMEOUT_MS = 30_000;
const FIRST_RESTART_MS = 100;
const SLOWEST_RESTART_MS = 30_000;
const SLOWEST_REPLUG_CHECK_MS = 1500;
/** An app that was ready for this long has its earlier failures forgotten. */
const STABLE_AFTER_MS = 10_000;

/** Checks the package, and throws `invalid_config` if it is unusable. Nothing runs until `start`. */
export async function createAppDevice(options: AppDeviceOptions): Promise<Device> {
  return new AppDevice(await readAppPackage(options.packagePath), options);
}

/** Keeps one app running on one board, and describes it. */
class AppDevice implements Device {
  descriptor: DeviceDescriptor;
  private process?: AppProcess;
  private host?: DeviceHost;
  private firstAttempt = Promise.withResolvers<undefined>();
  private restartTimer?: NodeJS.Timeout;
  private restartDelayMs = FIRST_RESTART_MS;
  private readySince = Infinity;
  private closed = false;
  /** Since the app was last ready. The board has then lost its design, and the app must set it up. */
  private wasUnplugged = false;

  constructor(
    private readonly app: AppPackage,
    private readonly options: AppDeviceOptions,
  ) {
    this.descriptor = {
      name: options.name,
      kind: app.kind,
      serial: options.board.serial,
      simulated: options.board.simulated,
      state: 'starting',
      detail: app.declared?.leftOut ?? '',
      permissions: app.permissions,
      tools: app.declared?.tools ?? [],
      safeState: app.safeState,
    };
  }

  async start(host: DeviceHost): Promise<void> {
    if (this.process) await this.process.exited;
    this.closed = false;
    this.host = host;
    this.firstAttempt = Promise.withResolvers();
    this.launch();
    await this.firstAttempt.promise;
  }

  call(tool: string, args: JsonObject, control: CallControl): Promise<JsonText> {
    const { name, state, detail } = this.descriptor;
    if (this.process && state === 'ready' && !this.closed) return this.process.call(tool, args, control);
    const why = this.closed ? 'closed.' : `not ready (${state}). ${detail}`.trim();
    return Promise.reject(new BenchgateError('device_unavailable', `Nothing was run: ${name} is ${why}`));
  }

  abandon(reason: string): void {
    if (this.descriptor.state !== 'ready') return;
    this.process?.kill(`The app was stopped because ${reason}.`);
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.restartTimer);
    this.descriptor = { ...this.descriptor, state: 'starting' };
    await this.process?.close();
  }

  private launch(): void {
    const { folder, main, simulation, declared } = this.app;
    this.readySince = Infinity;
    const resuming = !this.wasUnplugged && (this.host?.isResuming() ?? false);
    try {
      this.process = new AppProcess({
        launch: {
          folder,
          main,
          simulation,
          declaredNames: declared?.names,
          board: this.options.board,
          resuming,
        },
        startTimeoutMs: START_TIMEOUT_MS,
        log: this.options.log,
        onTools: (names, kept) => this.publish(new Set(names), kept),
        onEnd: (ending) => this.recover(ending),
      });
    } catch (error) {
      this.recover({ state: 'failed', detail: `The app's process could not start: ${messageOf(error)}.` });
    }
  }

  private publish(registered: Set<string>, keptState: boolean): void {
    if (this.readySince === Infinity && !keptState)
      this.host?.wasReset(this.wasUnplugged ? 'its board was unplugged.' : 'its app started afresh.');
    this.wasUnplugged = false;
    this.readySince = Math.min(this.readySince, performance.now());
    const tools = this.app.declared?.tools.filter((tool) => registered.has(tool.name)) ?? [];
    this.describe({ state: 'ready', detail: '', tools });
  }

  private recover(ending: Ending): void {
    this.wasUnplugged ||= ending.state === 'unplugged';
    if (performance.now() - this.readySince > STABLE_AFTER_MS) this.restartDelayMs = FIRST_RESTART_MS;
    const slowest = ending.state === 'unplugged' ? SLOWEST_REPLUG_CHECK_MS : SLOWEST_RESTART_MS;
    const delayMs = Math.min(this.restartDelayMs, slowest);
    this.restartDelayMs = delayMs * 2;
    // Two processes must never hold one board, so the wait starts when the old one is gone.
    if (!this.closed)
      void Promise.resolve(this.process?.exited).then(() => {
        if (!this.closed) this.restartTimer = setTimeout(() => this.launch(), delayMs);
      });
    this.describe(ending);
  }

  private describe(change: Pick<DeviceDescriptor, 'state' | 'detail'> & Partial<DeviceDescriptor>): void {
    this.firstAttempt.resolve(undefined);
    const detail = `${change.detail} ${this.app.declared?.leftOut ?? ''}`.trim();
    const next = { ...this.descriptor, ...change, detail };
    if (this.closed || isDeepStrictEqual(next, this.descriptor)) return;
    this.descriptor = next;
    this.host?.changed();
  }
}
