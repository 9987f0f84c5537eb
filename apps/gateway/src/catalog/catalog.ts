import { Injectable } from '@nestjs/common';
import type { DeviceDescriptor, ToolDescriptor } from '#contracts/tools';
import { publicToolName } from '#rules/tool-names';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { Benches, type Bench } from '../links/benches.js';
import { AccessPolicy } from '../policy/access-policy.js';

/** One tool of one device of one bench. */
export interface Target {
  /** As clients see it. */
  name: string;
  bench: Bench;
  device: DeviceDescriptor;
  tool: ToolDescriptor;
}

export interface PlacedDevice {
  bench: Bench;
  device: DeviceDescriptor;
  targets: Map<string, Target>;
}

interface Index {
  kindOfTool: Map<string, string>;
  devicesOfKind: Map<string, PlacedDevice[]>;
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

  allowedTargets(caller: Caller, { targets }: PlacedDevice): IteratorObject<Target> {
    return targets.values().filter((target) => !this.policy.refusal(caller, target));
  }

  /** A device is visible to those who may call any of its tools. */
  isVisible(caller: Caller, device: PlacedDevice): boolean {
    return this.allowedTargets(caller, device).some(() => true);
  }

  private buildIndex(): Index {
    const devices = this.benches.all().flatMap((bench) => this.devicesOn(bench));
    const kindOfTool = new Map<string, string>();
    for (const { device, targets } of devices)
      for (const name of targets.keys()) kindOfTool.set(name, device.kind);
    return { kindOfTool, devicesOfKind: Map.groupBy(devices, ({ device }) => device.kind) };
  }
}

function place(bench: Bench, device: DeviceDescriptor): PlacedDevice {
  const targets = device.tools.map((tool) => ({
    name: publicToolName(device.kind, tool.name),
    bench,
    device,
    tool,
  }));
  return { bench, device, targets: new Map(targets.map((target) => [target.name, target])) };
}
