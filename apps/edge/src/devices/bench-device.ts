import type { DeploymentStatus, PublishedDevice } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import { isJsonObject, propertiesOf, type JsonText } from '#contracts/json';
import type { ToolStep } from '#contracts/safe-state';
import type { DeviceDescriptor, Risk, ToolDescriptor } from '#contracts/tools';
import { USE_BITSTREAM } from '#contracts/use-bitstream';
import { within } from '#contracts/within';
import type { Device, DeviceHost } from '#device/device';
import { riskOfCall } from '#rules/call-risk';
import { applyRisks, revocation, scriptRevocation, unmatchedPatterns } from '#rules/overrides';
import { validatorFor } from '#rules/schemas';
import { BENCH_ARGUMENT } from '#rules/tool-names';
import type { DeviceConfig } from '../config/bench-file.js';
import { DeviceQueue } from './device-queue.js';

/** A device as bench.yaml narrows it, with the queue that every call to it goes through. */
export class BenchDevice {
  readonly name: string;
  readonly queue: DeviceQueue;
  descriptor: PublishedDevice;
  adminDeny?: string[];
  /** Whether it may have been written to since it was last made safe. */
  written = false;
  /** It was away when the safe state needed it. */
  missedSafeState = false;
  /** A caller's write has ended without a known outcome, so it may still be going on. */
  inDoubt = false;
  /** The job that alone may write to it. */
  lockedBy?: string;
  liveState: JsonText = '{}';
  private deployment?: DeploymentStatus;
  private host?: DeviceHost;
  private replacements = 0;
  /** Checked against each list of tools that the device learns. */
  private uncheckedSteps: ToolStep[] = [];
  private safeStateMistake?: string;
  private tools?: Map<string, ToolDescriptor>;
  private readiness = Promise.withResolvers<boolean>();

  constructor(
    public driver: Device,
    readonly config: DeviceConfig,
  ) {
    this.name = config.name;
    this.queue = new DeviceQueue(config.name, () => this.driver.abandon('a call outlived its deadline'));
    this.descriptor = narrow(driver.descriptor, config);
  }

  /** The tool, if the manifest and the overrides let callers use it and the device can run it now. */
  permittedTool(name: string, inScript: boolean): ToolDescriptor {
    const revoked =
      revocation(this.descriptor, this.wholeOf(name), this.adminDeny) ??
      (inScript ? scriptRevocation(this.descriptor, this.adminDeny) : undefined);
    if (revoked) throw new BenchgateError('forbidden', `The bench refused ${name}: ${revoked}.`);
    const tool = this.tool(name);
    if (!this.safeStateMistake || tool.risk === 'read-only') return tool;
    throw new BenchgateError(
      'device_unavailable',
      `Nothing was run, because ${this.name} could not be made safe afterwards: ${this.safeStateMistake}`,
    );
  }

  /** The tool that this one is a part of, or else itself. */
  wholeOf(name: string): string {
    return this.driver.part?.(name)?.partOf ?? name;
  }

  riskOf(name: string, args: unknown): Risk | undefined {
    const tool = this.find(name);
    return tool && riskOfCall(tool, isJsonObject(args) ? args : {});
  }

  /** Whether or not the device can run it now. */
  declared(name: string): ToolDescriptor {
    const tool = this.find(name);
    if (tool) return tool;
    throw new BenchgateError('device_unavailable', `${this.name} does not offer "${name}" now.`);
  }

  tool(name: string): ToolDescriptor {
    const { state, detail } = this.descriptor;
    const tool = this.declared(name);
    if (state === 'ready') return tool;
    throw new BenchgateError(
      'device_unavailable',
      `${this.name} is ${state}, so nothing was run. ${detail}`.trim(),
    );
  }

  /** A mistake in a safe state should show now, and not when the safe state is needed. */
  checkSafeSteps(steps: ToolStep[]): void {
    if (this.driver.learnsItsTools) {
      this.uncheckedSteps = steps;
      return;
    }
    const mistake = mistakeIn(steps, this.descriptor);
    if (mistake) throw new BenchgateError('invalid_config', mistake);
  }

  start(host: DeviceHost): Promise<void> {
    this.host = host;
    return this.driver.start({ ...host, changed: () => this.describe() });
  }

  /** Resolves once the other driver has had its first start, or at once before `start`. */
  async replace(driver: Device): Promise<void> {
    const replacement = ++this.replacements;
    const closed = this.driver.close();
    this.driver = driver;
    this.describe();
    await closed;
    if (this.host && replacement === this.replacements) await this.start(this.host);
  }

  showDeployment(deployment: DeploymentStatus): void {
    this.deployment = deployment;
    this.descriptor = { ...this.descriptor, deployment };
    this.host?.changed();
  }

  /** Resolves with false when the time is up. */
  async whenReady(waitMs: number): Promise<boolean> {
    if (this.descriptor.state === 'ready') return true;
    return within(waitMs, this.readiness.promise, () => false);
  }

  letGo(): Promise<void> {
    this.written = true;
    this.descriptor = { ...this.descriptor, state: 'hands_on', detail: '' };
    return this.driver.close();
  }

  private find(name: string): ToolDescriptor | undefined {
    const { tools, takesBitstream } = this.descriptor;
    this.tools ??= new Map(
      [...tools, ...(takesBitstream ? [USE_BITSTREAM] : [])].map((tool) => [tool.name, tool]),
    );
    const part = this.driver.part?.(name);
    const whole = this.tools.get(part?.partOf ?? name);
    if (!part || !whole) return whole;
    const { risk, dangerousAtTimes } = part.tool.risk === 'read-only' ? part.tool : whole;
    return { ...part.tool, risk, dangerousAtTimes };
  }

  private describe(): void {
    this.descriptor = { ...narrow(this.driver.descriptor, this.config), deployment: this.deployment };
    this.tools = undefined;
    if (this.descriptor.state === 'ready') {
      this.safeStateMistake = mistakeIn(this.uncheckedSteps, this.descriptor);
      this.descriptor.detail = `${this.safeStateMistake ?? ''} ${this.descriptor.detail}`.trim();
      this.readiness.resolve(true);
      this.readiness = Promise.withResolvers();
    }
    this.host?.changed();
  }
}

function mistakeIn(steps: ToolStep[], device: DeviceDescriptor): string | undefined {
  for (const { tool: name, args } of steps) {
    const tool = device.tools.find((candidate) => candidate.name === name);
    const problem = tool ? validatorFor(tool.inputSchema)(args) : 'it has no such tool';
    if (problem) return `safeState cannot call ${name} on ${device.name}: ${problem}.`;
  }
  return undefined;
}

function narrow(declared: DeviceDescriptor, { deny, risk, safeState }: DeviceConfig): PublishedDevice {
  const device = applyRisks(declared, risk);
  const clashing = device.tools.filter(({ inputSchema }) => BENCH_ARGUMENT in propertiesOf(inputSchema));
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
    safeState: safeState ?? device.safeState,
    tools: device.tools.filter((tool) => !clashing.includes(tool)),
    detail: remarks.filter(Boolean).join(' '),
  };
}
