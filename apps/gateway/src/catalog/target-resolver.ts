import { Injectable } from '@nestjs/common';
import type { PublishedDevice } from '#contracts/catalog';
import { BenchgateError } from '#contracts/errors';
import { USE_BITSTREAM } from '#contracts/use-bitstream';
import type { Caller } from '../identity/caller.js';
import { Benches, noSuchBench, type Bench } from '../links/benches.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { Catalog, type CallTarget, type PlacedDevice, type Target } from './catalog.js';
import type { IsChosen } from './plan.js';

const CHOICES_SHOWN = 20;

/** Finds the one device that a call means, and never guesses (P8). */
@Injectable()
export class TargetResolver {
  constructor(
    private readonly catalog: Catalog,
    private readonly benches: Benches,
    private readonly policy: AccessPolicy,
  ) {}

  /**
   * Every device of the tool's kind that the caller can see counts as a match, even one that is offline or
   * lacks this tool: a call meant for it must fail rather than land on its twin. Only a bench that the caller
   * has chosen for the present hold narrows that down.
   */
  resolve(caller: Caller, toolName: string, where: unknown, isChosen: IsChosen): Target {
    if (toolName === USE_BITSTREAM.name) return this.bitstreamTarget(where);
    const { sampleOfTool, devicesOfKind } = this.catalog.index;
    const sample = sampleOfTool.get(toolName);
    if (!sample)
      throw new BenchgateError(
        'unknown_tool',
        `There is no tool ${JSON.stringify(toolName)}. List the tools again.`,
      );
    const { kind } = sample.device;
    const candidates =
      where === undefined || where === null
        ? preferChosen(devicesOfKind.get(kind) ?? [], isChosen)
        : this.devicesAt(where, kind, (device) => device.kind === kind);
    const matches = candidates.length === 1 ? candidates : this.visibleAmong(caller, candidates, sample);
    const [match] = matches;
    if (!match)
      throw new BenchgateError(
        'forbidden',
        `You may not use ${toolName} on any such device. Ask an admin for access.`,
      );
    if (matches.length > 1) throw ambiguous(toolName, matches.map(addressOf));
    const target = match.targets.get(toolName);
    if (target) return target;
    throw new BenchgateError(
      'forbidden',
      `${addressOf(match)} does not offer ${toolName}: its app leaves it out.`,
    );
  }

  /** All devices of one bench that the caller can see, or the one that is named. */
  devicesMeant(caller: Caller, where: unknown, isChosen: IsChosen): [PlacedDevice, ...PlacedDevice[]] {
    const place = where ?? this.onlyBench(caller, isChosen).name;
    const [first, ...others] = this.devicesAt(place, 'such', () => true).filter((device) =>
      this.catalog.isVisible(caller, device),
    );
    if (first) return [first, ...others];
    throw new BenchgateError(
      'forbidden',
      `You may call no tool at ${JSON.stringify(place)}. Ask an admin for access.`,
    );
  }

  /** By `bench/device`, or by a name that only one device in the caller's sight has. */
  deviceNamed(caller: Caller, id: string): PlacedDevice {
    if (id.includes('/')) return this.devicesMeant(caller, id.trim(), () => false)[0];
    const named = this.catalog.index.devicesNamed.get(id.trim().toLowerCase()) ?? [];
    const matches = named
      .values()
      .filter((placed) => this.catalog.isVisible(caller, placed))
      .take(CHOICES_SHOWN)
      .toArray();
    const [only, another] = matches;
    if (another)
      throw new BenchgateError(
        'ambiguous_target',
        `Set "instrument_id" to one of: ${matches.map(addressOf).join(', ')}.`,
      );
    if (only) return only;
    throw new BenchgateError(
      'not_found',
      `There is no device ${JSON.stringify(id)}. list_instruments shows them.`,
    );
  }

  /** The same tools as their bench has them now, with today's labels and overrides. */
  latest(target: CallTarget): CallTarget {
    return target.device
      ? this.latestTool(target)
      : { ...target, steps: target.steps.map((step) => this.latestTool(step)) };
  }

  /** A bench that refuses scripts counts too: a script meant for it must not land on its twin. */
  private onlyBench(caller: Caller, isChosen: IsChosen): Bench {
    const devices = this.benches
      .all()
      .flatMap(
        (bench) =>
          this.catalog.devicesOn(bench).find((device) => this.catalog.isVisible(caller, device)) ?? [],
      );
    const matches = preferChosen(devices, isChosen).map(({ bench }) => bench);
    const [only, another] = matches;
    if (!only) throw new BenchgateError('forbidden', 'You may use no bench. Ask an admin for access.');
    if (another)
      throw ambiguous(
        'The call',
        matches.map(({ name }) => name),
        'benches',
      );
    return only;
  }

  private latestTool(target: Target): Target {
    const bench = this.benches.withId(target.bench.id);
    if (!bench || bench === target.bench) return target;
    const placed = this.catalog.devicesOn(bench).find(({ device }) => device.name === target.device.name);
    const latest = placed?.targets.get(target.name) ?? target;
    return (target.tool.risk === 'dangerous' && latest.asDangerous) || latest;
  }

  private visibleAmong(caller: Caller, devices: PlacedDevice[], { tool }: Target): PlacedDevice[] {
    // An app may have unregistered all its tools for now.
    const couldCall = ({ bench, device }: PlacedDevice): boolean =>
      this.policy.allows(caller, { bench, device, tool });
    return devices
      .values()
      .filter((device) => this.catalog.isVisible(caller, device) || couldCall(device))
      .take(CHOICES_SHOWN + 1)
      .toArray();
  }

  private bitstreamTarget(where: unknown): Target {
    const { name } = USE_BITSTREAM;
    const matches = this.devicesAt(where, 'FrontPanel', ({ takesBitstream }) => takesBitstream === true);
    const [only, another] = matches;
    if (!only || another) throw ambiguous(name, matches.map(addressOf));
    return { name, bench: only.bench, device: only.device, tool: USE_BITSTREAM };
  }

  private devicesAt(
    where: unknown,
    sort: string,
    fits: (device: PublishedDevice) => boolean,
  ): PlacedDevice[] {
    if (typeof where !== 'string') {
      throw new BenchgateError('invalid_arguments', '"bench" must be a bench\'s name, or "bench/device".');
    }
    const slash = where.indexOf('/');
    const benchName = slash < 0 ? where : where.slice(0, slash);
    const deviceName = slash < 0 ? undefined : where.slice(slash + 1).toLowerCase();
    const bench = this.benches.find(benchName);
    if (!bench) throw noSuchBench(benchName);
    const devices = this.catalog
      .devicesOn(bench)
      .filter(({ device }) => fits(device) && (deviceName ?? device.name) === device.name);
    if (devices.length > 0) return devices;
    throw new BenchgateError(
      'not_found',
      `There is no ${sort} device at ${JSON.stringify(where)}. list_benches shows what is where.`,
    );
  }
}

function preferChosen(devices: PlacedDevice[], isChosen: IsChosen): PlacedDevice[] {
  const chosen = devices.length > 1 ? devices.filter(({ bench }) => isChosen(bench)) : [];
  return chosen.length > 0 ? chosen : devices;
}

export function addressOf({ bench, device }: PlacedDevice | Target): string {
  return `${bench.name}/${device.name}`;
}

function ambiguous(toolName: string, matches: string[], sort = 'devices'): BenchgateError {
  const choices = matches.slice(0, CHOICES_SHOWN).join(', ');
  const more = matches.length > CHOICES_SHOWN ? ', and more that list_benches shows' : '';
  return new BenchgateError(
    'ambiguous_target',
    `${toolName} fits several ${sort}, so nothing was run. Set "bench" to one of: ${choices}${more}.`,
  );
}
