import type { PublishedDevice } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject } from '#contracts/json';
import type { DeviceDescriptor, ToolDescriptor } from '#contracts/tools';
import type { Device } from '#device/device';
import { applyRisks, revocation, unmatchedPatterns } from '#rules/overrides';
import { BENCH_ARGUMENT } from '#rules/tool-names';
import type { DeviceConfig } from '../config/bench-file.js';
import { DeviceQueue } from './device-queue.js';

/** A device as bench.yaml narrows it, with the queue that every call to it goes through. */
export class BenchDevice {
  readonly queue: DeviceQueue;
  descriptor: PublishedDevice;
  adminDeny?: string[];
  private tools?: Map<string, ToolDescriptor>;

  constructor(
    readonly driver: Device,
    private readonly config: DeviceConfig,
  ) {
    this.queue = new DeviceQueue(config.name, () => driver.abandon());
    this.descriptor = narrow(driver.descriptor, config);
  }

  /** The tool, if the manifest and the overrides let callers use it and the device can run it now. */
  tool(name: string): ToolDescriptor {
    const { state, detail, tools } = this.descriptor;
    this.tools ??= new Map(tools.map((tool) => [tool.name, tool]));
    const tool = this.tools.get(name);
    if (!tool)
      throw new BenchgateError('device_unavailable', `${this.config.name} does not offer "${name}" now.`);
    const revoked = revocation(this.descriptor, name, this.adminDeny);
    if (revoked) throw new BenchgateError('forbidden', `The bench refused ${name}: ${revoked}.`);
    if (state !== 'ready') {
      throw new BenchgateError(
        'device_unavailable',
        `${this.config.name} is ${state}, so nothing was run. ${detail}`.trim(),
      );
    }
    return tool;
  }

  start(onChange: () => void): Promise<void> {
    return this.driver.start(() => {
      this.descriptor = narrow(this.driver.descriptor, this.config);
      this.tools = undefined;
      onChange();
    });
  }

  close(): Promise<void> {
    return this.driver.close();
  }
}

function narrow(declared: DeviceDescriptor, { deny, risk }: DeviceConfig): PublishedDevice {
  const device = applyRisks(declared, risk);
  const clashing = device.tools.filter(
    ({ inputSchema: { properties } }) => isJsonObject(properties) && BENCH_ARGUMENT in properties,
  );
  const remarks = [
    declared.detail,
    ...clashing.map(
      ({ name }) => `Tool ${name} is left out: the argument name "${BENCH_ARGUMENT}" is reserved.`,
    ),
    ...unmatchedPatterns(declared, [...deny, ...Object.keys(risk)]).map(
      (pattern) => `"${pattern}" in bench.yaml fits none of this device's tools.`,
    ),
  ];
  return {
    ...device,
    deny,
    tools: device.tools.filter((tool) => !clashing.includes(tool)),
    detail: remarks.filter(Boolean).join(' '),
  };
}
