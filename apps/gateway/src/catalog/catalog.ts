import { Injectable } from '@nestjs/common';
import type { PublishedDevice } from '#contracts/catalog';
import type { ToolDescriptor } from '#contracts/tools';
import { publicToolName } from '#rules/tool-names';
import { EventBus } from '../events/event-bus.js';
import { hasAdminScope, mayWrite, type Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import { AccessPolicy } from '../policy/access-policy.js';

/** One tool of one device of one bench. */
export interface Target {
  /** As clients see it. */
  name: string;
  bench: Bench;
  device: PublishedDevice;
  tool: ToolDescriptor;
  /** For a tool that is dangerous at times: the same, at such a time. */
  asDangerous?: Target;
}

/** A job on one bench, such as a script or a sweep. */
export interface JobTarget extends Omit<Target, 'device'> {
  device?: never;
  /** What it may call. */
  steps: Target[];
}

export type CallTarget = Target | JobTarget;

export interface PlacedDevice {
  bench: Bench;
  device: PublishedDevice;
  targets: Map<string, Target>;
}

interface Index {
  /** One of the devices' versions of each tool. */
  sampleOfTool: Map<string, Target>;
  devicesOfKind: Map<string, PlacedDevice[]>;
  devicesNamed: Map<string, PlacedDevice[]>;
}

/** Every device in the lab, offline ones included, indexed for lookup. */
@Injectable()
export class Catalog {
  private readonly placed = new WeakMap<Bench, PlacedDevice[]>();
  private built?: Index;

  constructor(
    private readonly benches: Benches,
    private readonly policy: AccessPolicy,
    events: EventBus,
  ) {
    events.on('benchChanged', () => (this.built = undefined));
  }

  get index(): Index {
    return (this.built ??= this.buildIndex());
  }

  devicesOn(bench: Bench): PlacedDevice[] {
    let devices = this.placed.get(bench);
    if (!devices) this.placed.set(bench, (devices = bench.devices.map((device) => place(bench, device))));
    return devices;
  }

  targets(keepDevice: (device: PlacedDevice) => boolean = () => true): Target[] {
    return [...this.index.devicesOfKind.values()]
      .flat()
      .filter(keepDevice)
      .flatMap(({ targets }) => [...targets.values()]);
  }

  allowedTargets(caller: Caller, { targets }: PlacedDevice): IteratorObject<Target> {
    return targets.values().filter((target) => this.policy.allows(caller, target));
  }

  /** What the caller's scripts may call on a device. */
  scriptTargets(caller: Caller, device: PlacedDevice): Target[] {
    return this.policy.scriptRefusal(caller, device)
      ? []
      : this.allowedTargets(caller, device)
          .filter(({ tool }) => !tool.sequence && !tool.sweep?.required)
          .toArray();
  }

  /** A job that may not use a tool dangerously still gets it, and fails if the device finds a call dangerous. */
  atItsRiskiest(caller: Caller, target: Target): Target {
    const { asDangerous } = target;
    return asDangerous && this.policy.allows(caller, asDangerous) ? asDangerous : target;
  }

  mayScript(caller: Caller, device: PlacedDevice): boolean {
    return !this.policy.scriptRefusal(caller, device) && this.isVisible(caller, device);
  }

  /** A device is visible to those who may call any of its tools. */
  isVisible(caller: Caller, device: PlacedDevice): boolean {
    return this.allowedTargets(caller, device).some(() => true);
  }

  /** Live state may show what any read would, so it takes the right to all of them. */
  mayWatch(caller: Caller, device: PlacedDevice): boolean {
    const isOpen = (target: Target): boolean =>
      target.tool.risk !== 'read-only' || this.policy.allows(caller, target);
    return this.isVisible(caller, device) && device.targets.values().every(isOpen);
  }

  showsBench(caller: Caller, bench: Bench): boolean {
    return hasAdminScope(caller) || this.devicesOn(bench).some((device) => this.isVisible(caller, device));
  }

  /** Whether the caller may reserve and stop a bench: if they may write to it, or use it when it only reads. */
  mayOperate(caller: Caller, bench: Bench): boolean {
    if (!mayWrite(caller)) return false;
    const devices = this.devicesOn(bench);
    const writes = ({ tool }: Target): boolean => tool.risk !== 'read-only';
    if (hasAdminScope(caller) || devices.some((device) => this.allowedTargets(caller, device).some(writes)))
      return true;
    return !devices.some(({ targets }) => targets.values().some(writes)) && this.showsBench(caller, bench);
  }

  private buildIndex(): Index {
    const devices = this.benches.all().flatMap((bench) => this.devicesOn(bench));
    const sampleOfTool = new Map(devices.flatMap(({ targets }) => [...targets]));
    return {
      sampleOfTool,
      devicesOfKind: Map.groupBy(devices, ({ device }) => device.kind),
      devicesNamed: Map.groupBy(devices, ({ device }) => device.name),
    };
  }
}

function place(bench: Bench, device: PublishedDevice): PlacedDevice {
  const targets = device.tools.map((tool): Target => {
    const target = { name: publicToolName(device.kind, tool.name), bench, device, tool };
    if (!tool.dangerousAtTimes) return target;
    return { ...target, asDangerous: { ...target, tool: { ...tool, risk: 'dangerous' } } };
  });
  return { bench, device, targets: new Map(targets.map((target) => [target.name, target])) };
}
