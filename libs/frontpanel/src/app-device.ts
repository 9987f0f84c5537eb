import { isDeepStrictEqual } from 'node:util';
import type { CallControl } from '#contracts/cancellation';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { DeviceDescriptor } from '#contracts/tools';
import type { Device } from '#device/device';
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
  private onChange?: () => void;
  private readonly firstAttempt = Promise.withResolvers<undefined>();
  private restartTimer?: NodeJS.Timeout;
  private restartDelayMs = FIRST_RESTART_MS;
  private readySince = Infinity;
  private closed = false;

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
    };
  }

  async start(onChange: () => void): Promise<void> {
    if (this.closed) return;
    this.onChange = onChange;
    this.launch();
    await this.firstAttempt.promise;
  }

  call(tool: string, args: JsonObject, control: CallControl): Promise<JsonText> {
    const { name, state, detail } = this.descriptor;
    if (this.process && state === 'ready' && !this.closed) return this.process.call(tool, args, control);
    const why = this.closed ? 'closed.' : `not ready (${state}). ${detail}`.trim();
    return Promise.reject(new BenchgateError('device_unavailable', `Nothing was run: ${name} is ${why}`));
  }

  abandon(): void {
    if (this.descriptor.state !== 'ready') return;
    this.process?.kill('The app was stopped because a call outlived its deadline.');
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.restartTimer);
    await this.process?.close();
  }

  private launch(): void {
    const { folder, main, simulation, declared } = this.app;
    this.readySince = Infinity;
    try {
      this.process = new AppProcess({
        launch: { folder, main, simulation, declaredNames: declared?.names, board: this.options.board },
        startTimeoutMs: START_TIMEOUT_MS,
        log: this.options.log,
        onTools: (names) => this.publish(new Set(names)),
        onEnd: (ending) => this.recover(ending),
      });
    } catch (error) {
      this.recover({ state: 'failed', detail: `The app's process could not start: ${messageOf(error)}.` });
    }
  }

  private publish(registered: Set<string>): void {
    this.readySince = Math.min(this.readySince, performance.now());
    const tools = this.app.declared?.tools.filter((tool) => registered.has(tool.name)) ?? [];
    this.describe({ state: 'ready', detail: '', tools });
  }

  private recover(ending: Ending): void {
    if (performance.now() - this.readySince > STABLE_AFTER_MS) this.restartDelayMs = FIRST_RESTART_MS;
    const slowest = ending.state === 'unplugged' ? SLOWEST_REPLUG_CHECK_MS : SLOWEST_RESTART_MS;
    const delayMs = Math.min(this.restartDelayMs, slowest);
    this.restartDelayMs = delayMs * 2;
    // Two processes must never hold one board, so the wait starts when the old one is gone.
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
    this.onChange?.();
  }
}
