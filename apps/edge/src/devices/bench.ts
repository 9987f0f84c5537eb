import { EventEmitter } from 'node:events';
import type { BenchCatalog, Overrides } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import type { Logger } from '#contracts/log';
import type { BenchConfig } from '../config/bench-file.js';
import { BenchDevice } from './bench-device.js';
import { createDevice } from './create-device.js';

/** The devices that this edge serves. */
export class Bench extends EventEmitter<{ change: [] }> {
  private constructor(
    private readonly config: BenchConfig,
    private readonly devices: Map<string, BenchDevice>,
    private readonly log: Logger,
  ) {
    super();
  }

  /** Checks every device's files, and touches no hardware. */
  static async load(config: BenchConfig, log: Logger): Promise<Bench> {
    const devices = new Map<string, BenchDevice>();
    for (const entry of config.devices) {
      devices.set(entry.name, new BenchDevice(await createDevice(config.name, entry, log), entry));
    }
    return new Bench(config, devices, log);
  }

  get catalog(): BenchCatalog {
    const { labels, notes } = this.config;
    return { labels, notes, devices: [...this.devices.values()].map((device) => device.descriptor) };
  }

  device(name: string): BenchDevice {
    const device = this.devices.get(name);
    if (device) return device;
    throw new BenchgateError('device_unavailable', `Bench ${this.config.name} has no device "${name}" now.`);
  }

  setOverrides(overrides: Overrides): void {
    for (const [name, device] of this.devices) device.adminDeny = overrides.get(name);
  }

  async start(): Promise<void> {
    const starts = this.devices.values().map((device) =>
      device.start(() => {
        const { name, state, detail } = device.descriptor;
        this.log[detail ? 'warn' : 'info']({ device: name, state }, detail || `${name} is ${state}`);
        this.emit('change');
      }),
    );
    await Promise.all(starts);
  }

  async close(): Promise<void> {
    await Promise.all(this.devices.values().map((device) => device.close()));
  }
}
