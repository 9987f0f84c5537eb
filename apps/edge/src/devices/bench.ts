import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import type { BenchCatalog, Overrides } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import type { Logger } from '#contracts/log';
import { stepsOn, type SafeStep } from '#contracts/safe-state';
import type { Device, DeviceHost } from '#device/device';
import { Instruments } from '#instruments/device/instruments';
import type { ProfileLibrary } from '#instruments/device/profile-library';
import { isInstrument, type BenchConfig, type DeviceConfig } from '../config/bench-file.js';
import type { OwnActions } from '../executor/own-actions.js';
import type { HoldKeeper } from '../hold/hold-keeper.js';
import { BenchDevice } from './bench-device.js';
import { createDevice, type DeviceSetting } from './create-device.js';

type Keeper = Pick<HoldKeeper, 'inUse' | 'unsafe' | 'resuming' | 'deviceWasReset' | 'status'>;

/** The devices that this edge serves. */
export class Bench extends EventEmitter<{
  change: [];
  liveState: [BenchDevice];
  reset: [BenchDevice, reason: string];
  /** By a call that is no step of the job that has the device. */
  switchedOff: [BenchDevice];
  /** By a Stop. */
  stopped: [];
}> {
  private keeper?: Keeper;
  private actions?: OwnActions;
  private folder = '';
  private started?: Promise<unknown>;

  private constructor(
    private readonly config: BenchConfig,
    private readonly devices: Map<string, BenchDevice>,
    private readonly setting: DeviceSetting,
  ) {
    super();
  }

  /** Checks every device's files, and touches no hardware. */
  static async load(config: BenchConfig, log: Logger): Promise<Bench> {
    const devices = new Map<string, BenchDevice>();
    const instruments = config.devices.some(isInstrument)
      ? await Instruments.load(config.profiles)
      : undefined;
    const setting = { benchName: config.name, instruments, log };
    for (const entry of config.devices)
      devices.set(entry.name, new BenchDevice(await createDevice(entry, setting), entry));
    const bench = new Bench(config, devices, setting);
    for (const device of bench.all) bench.checkSafeState(device);
    return bench;
  }

  /** Checks another package for a device as `load` would, and starts nothing. */
  async driverFor({ config, descriptor }: BenchDevice, app: DeviceConfig['app']): Promise<Device> {
    const driver = await createDevice({ ...config, app }, this.setting);
    const { kind } = driver.descriptor;
    if (kind !== descriptor.kind)
      throw new BenchgateError(
        'invalid_config',
        `The package is of kind ${kind}, and ${config.name} is a ${descriptor.kind}. Only bench.yaml changes a device's kind.`,
      );
    this.checkSafeState(new BenchDevice(driver, config));
    return driver;
  }

  private checkSafeState(device: BenchDevice): void {
    const ofBench = stepsOn(device.name, this.safeState);
    device.checkSafeSteps([...ofBench, ...(device.descriptor.safeState ?? [])]);
  }

  get name(): string {
    return this.config.name;
  }

  /** Absent on a bench without instruments. */
  get profiles(): ProfileLibrary | undefined {
    return this.setting.instruments?.library;
  }

  get all(): BenchDevice[] {
    return [...this.devices.values()];
  }

  get safeState(): SafeStep[] {
    return this.config.safeState;
  }

  get catalog(): BenchCatalog {
    const { labels, notes, safeState } = this.config;
    return { labels, notes, safeState, devices: this.all.map((device) => device.descriptor) };
  }

  device(name: string): BenchDevice {
    const device = this.devices.get(name);
    if (device) return device;
    throw new BenchgateError('device_unavailable', `Bench ${this.config.name} has no device "${name}" now.`);
  }

  setOverrides(overrides: Overrides): void {
    for (const [name, device] of this.devices) device.adminDeny = overrides.get(name);
  }

  async start(keeper: Keeper, actions: OwnActions, folder: string): Promise<void> {
    this.actions = actions;
    this.keeper = keeper;
    this.folder = folder;
    for (const device of this.all) {
      device.missedSafeState = keeper.unsafe.includes(device.name);
      device.written = keeper.inUse || device.missedSafeState;
    }
    await (keeper.status.hold?.handsOn ? this.letGo() : this.takeBack());
  }

  /** Frees the hardware for a person, or for other software. */
  async letGo(): Promise<void> {
    this.started = undefined;
    await Promise.all(this.all.map((device) => device.letGo()));
    this.emit('change');
  }

  async takeBack(): Promise<void> {
    await (this.started ??= Promise.all(this.all.map((device) => device.start(this.hostOf(device)))));
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map(({ driver }) => driver.close()));
  }

  private hostOf(device: BenchDevice): DeviceHost {
    return {
      folder: join(this.folder, device.name),
      changed: () => {
        const { name, state, detail } = device.descriptor;
        this.setting.log[detail ? 'warn' : 'info']({ device: name, state }, detail || `${name} is ${state}`);
        this.emit('change');
      },
      wasReset: (reason) => {
        this.keeper?.deviceWasReset(device.name, reason);
        this.emit('reset', device, reason);
      },
      isResuming: () => this.keeper?.resuming ?? false,
      holdId: () => this.keeper?.status.hold?.id,
      record: async ({ args = {}, ...action }, act) => {
        const intent = { ...action, device: device.name, risk: 'write' };
        await this.actions?.record(intent, JSON.stringify(args), (_, wire) => act(wire).then(() => 'null'));
      },
      show: (liveState) => {
        if (liveState === device.liveState) return;
        device.liveState = liveState;
        this.emit('liveState', device);
      },
    };
  }
}
