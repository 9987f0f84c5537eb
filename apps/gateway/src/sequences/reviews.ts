import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { SEQUENCE_LIMITS } from '#contracts/limits';
import { riskOfCall, switchingOf } from '#rules/call-risk';
import { publicToolName } from '#rules/tool-names';
import { basisOf, bind, type Binding } from '#sequences/bind';
import type { Sequence } from '#sequences/sequence';
import { Catalog, type Target } from '../catalog/catalog.js';
import type { Caller } from '../identity/caller.js';
import { Benches, noSuchBench, type Bench } from '../links/benches.js';

const BENCHES_REVIEWED = 20;

/** A sequence on one bench, as that is now. */
export interface Review extends Binding {
  bench: Bench;
  /** JSON of what an approval would hold for. */
  basis: string;
}

export function basisHash({ basis }: Review): string {
  return hash('sha256', basis);
}

/** Checks sequences against the benches that a caller can see. */
@Injectable()
export class Reviews {
  constructor(
    private readonly benches: Benches,
    private readonly catalog: Catalog,
  ) {}

  on(caller: Caller, sequence: Sequence, benchName: string): Review {
    const bench = this.benches.named(benchName);
    if (!this.catalog.showsBench(caller, bench)) throw noSuchBench(benchName);
    // A device that the caller may not see is one that the bench does not have.
    const all = this.catalog.devicesOn(bench);
    const devices = all
      .filter((placed) => this.catalog.isVisible(caller, placed))
      .map(({ device }) => device);
    const binding = bind(sequence, { name: bench.name, devices });
    return { ...binding, bench, basis: basisOf(binding) };
  }

  /** The benches that have most of the devices that it names, those in `first` before others. */
  likely(caller: Caller, sequence: Sequence, first: string[] = []): Review[] {
    const named = new Set(sequence.steps.flatMap((step) => ('device' in step ? step.device : [])));
    const count = ({ name, devices }: Bench): number =>
      devices.filter((each) => named.has(each.name) || named.has(`${name}/${each.name}`)).length;
    const visible = this.benches.all().filter((bench) => this.catalog.showsBench(caller, bench));
    const most = visible.reduce((best, bench) => Math.max(best, count(bench)), 0);
    const room = Math.min(BENCHES_REVIEWED, Math.ceil(SEQUENCE_LIMITS.steps / sequence.steps.length));
    return visible
      .filter((bench) => first.includes(bench.name) || count(bench) === most)
      .sort((a, b) => Number(first.includes(b.name)) - Number(first.includes(a.name)))
      .slice(0, room)
      .map(({ name }) => this.on(caller, sequence, name));
  }

  /** Each tool that it calls, at the risk at which it does. `ifAtTimes` says which that is where only the device can tell. */
  targetsOf({ bench, steps }: Review, ifAtTimes: (target: Target) => Target): Target[] {
    const placed = new Map(
      this.catalog.devicesOn(bench).map(({ device, targets }) => [device.name, targets]),
    );
    const targets = new Set<Target>();
    for (const { call } of steps) {
      const target =
        call && placed.get(call.device.name)?.get(publicToolName(call.device.kind, call.tool.name));
      if (!call || !target) continue;
      targets.add(target);
      if (riskOfCall(call.tool, call.args) === 'dangerous') targets.add(target.asDangerous ?? target);
      else if (switchingOf(call.tool, call.args) !== 'off') targets.add(ifAtTimes(target));
    }
    return [...targets];
  }
}

export function cannotRunOn({ bench, problems }: Review): BenchgateError {
  const lines = problems.map(({ line, step, text }) => `\n  line ${line}, ${String(step)}: ${text}`);
  return new BenchgateError(
    'invalid_arguments',
    `The sequence cannot run on ${bench.name}:${lines.join('')}`,
  );
}
