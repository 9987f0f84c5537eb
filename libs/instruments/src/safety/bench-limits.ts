import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import type { Command, Parameter, Profile } from '../profile/profile.js';
import { snakeCase } from '../profile/scalars.js';
import { mayShareChannel, type OnChannels } from './channels.js';
import { openChannelsOf, usedBy, variantsOf, type Phrase } from './command-effects.js';
import type { Effect, Setting } from './effects.js';

const PROBES = [7, 9] as const;

const rangeSchema = z
  .strictObject({ min: z.number().optional(), max: z.number().optional() })
  .refine(({ min, max }) => min !== undefined || max !== undefined, 'give "min", "max" or both')
  .refine(({ min = -Infinity, max = Infinity }) => min <= max, '"min" is above "max"');

/** The `limits` of a device in bench.yaml: a range by command and parameter. */
export const limitsSchema = z.record(z.string(), z.record(z.string(), rangeSchema));
export type Limits = z.output<typeof limitsSchema>;

/** A limit as it applies to the wire, whichever command sets the quantity. */
export interface Bound extends OnChannels {
  quantity: string;
  min: number;
  max: number;
  command: string;
  text: string;
}

/** A bench's limits on one instrument. */
export class BenchLimits {
  /** With the narrower ranges. */
  readonly profile: Profile;
  readonly bounds: Bound[] = [];
  readonly inWords: string[] = [];
  /** Limits that fit nothing in the profile, and so would protect nothing. */
  readonly mistakes: string[] = [];
  /** The commands that bench.yaml has an entry for. */
  private readonly considered = new Set<string>();

  constructor(profile: Profile, limits: Limits) {
    const commands = new Map(profile.commands.map((command) => [command.name, command]));
    this.profile = profile;
    for (const [given, ranges] of Object.entries(limits)) {
      const name = snakeCase(given).replace(`${profile.key}_`, '');
      let command = commands.get(name);
      if (!command) {
        this.mistakes.push(`profile ${profile.key} has no command "${given}"`);
        continue;
      }
      this.considered.add(name);
      for (const [parameter, range] of Object.entries(ranges))
        command = this.narrow(command, snakeCase(parameter), range);
      commands.set(name, command);
    }
    this.profile = {
      ...profile,
      commands: [...commands.values()].map((command) => this.withInherited(command)),
    };
  }

  /** A command's own limit on a quantity stands in for those of other commands. */
  boundsOn(setting: Pick<Setting, 'quantity' | 'channels'>, command: string): Bound[] {
    const all = this.bounds.filter(
      (bound) => bound.quantity === setting.quantity && mayShareChannel(bound, setting),
    );
    const own = all.filter((bound) => bound.command === command);
    return own.length > 0 ? own : all;
  }

  /** The limit that a setting breaks. */
  brokenBy(setting: Setting, command: string): Bound | undefined {
    return this.boundsOn(setting, command).find(
      ({ min, max, command: limited }) =>
        !setting.values.every(
          (value) => value <= max && (value >= min || (setting.is === 'compliance' && limited !== command)),
        ),
    );
  }

  /** Throws if the effects would take a quantity past a limit, or out of its reach. */
  assertKept(effects: Effect[], command: string): void {
    for (const effect of effects) {
      const broken = 'values' in effect && this.brokenBy(effect, command);
      if (broken)
        throw new BenchgateError(
          'invalid_arguments',
          `This sets the same quantity as a limit of the bench (${broken.text}), and is not within it. Nothing was sent.`,
        );
    }
    const evasion = this.evasionBy([{ effects }], command);
    if (evasion) throw evasion;
  }

  /** The refusal, if every one of these messages would take a quantity out of a limit's reach. */
  evasionBy(messages: { effects: Effect[] }[], command: string): BenchgateError | undefined {
    const evaded = messages.map(({ effects }) => this.evadedBy(effects, command));
    const [first] = evaded;
    if (!first || !evaded.every(Boolean)) return undefined;
    return new BenchgateError(
      'forbidden',
      `${command} could get round a limit of the bench (${first}), so it is not sent. An entry for ${command} under "limits" in bench.yaml allows it.`,
    );
  }

  /** The limit whose quantity these take out of its reach. */
  evadedBy(effects: Effect[], command: string): string | undefined {
    if (this.considered.has(command)) return undefined;
    if (effects.some(({ is }) => is === 'recall')) return this.inWords[0];
    return this.bounds.find((bound) =>
      effects.some(
        (effect) =>
          'bends' in effect && effect.bends?.includes(bound.quantity) && mayShareChannel(bound, effect),
      ),
    )?.text;
  }

  private narrow(command: Command, name: string, range: Limits[string][string]): Command {
    const { params, sweep } = command;
    const swept = sweep && { value: sweep.value, sweep_rate: sweep.rate }[name];
    const parameter = params.get(name) ?? swept;
    const refuse = (text: string): Command => (this.mistakes.push(text), command);
    if (!parameter || !/int|float/.test(parameter.type) || parameter.choices)
      return refuse(`${command.name} has no parameter "${name}" that takes any number`);
    const narrowed = within(parameter, range);
    if (Number(narrowed.min) > Number(narrowed.max))
      return refuse(`the limit leaves nothing of the range of ${command.name}'s "${name}"`);
    const unit = parameter.unit ? ` ${parameter.unit}` : '';
    const words = [
      range.min !== undefined && `at least ${range.min}${unit}`,
      range.max !== undefined && `at most ${range.max}${unit}`,
    ];
    const text = `${command.name} ${name} ${words.filter(Boolean).join(' and ')}`;
    this.inWords.push(text);
    const { min = -Infinity, max = Infinity } = range;
    const isOnAnyChannel = openChannelsOf({ ...command, template: command.write ?? '' }).length > 0;
    for (const { setting, scale } of this.settingsOf(command, name).flat()) {
      const { quantity } = setting;
      const channels = isOnAnyChannel ? undefined : setting.channels;
      this.bounds.push({
        quantity,
        channels,
        min: scaled(min, scale),
        max: scaled(max, scale),
        command: command.name,
        text,
      });
    }
    const isTarget = name === 'value' || name === sweptArgument(command);
    return {
      ...command,
      params: params.has(name) ? new Map(params).set(name, narrowed) : params,
      sweep: sweep && {
        ...sweep,
        value: isTarget ? within(sweep.value, range) : sweep.value,
        rate: name === 'sweep_rate' ? within(sweep.rate, range) : sweep.rate,
      },
    };
  }

  /** Shows in its ranges what the guard would refuse anyway, so that a draft or a client can know beforehand. */
  private withInherited(command: Command): Command {
    if (this.bounds.length === 0) return command;
    const params = new Map(command.params);
    for (const [name, parameter] of params) {
      if (parameter.type !== 'float' || parameter.choices) continue;
      const ranges = this.settingsOf(command, name).map((sets) => {
        const all = sets.flatMap(({ setting, scale }) =>
          this.boundsOn(setting, command.name).map(({ min, max }) => ({
            min: setting.is === 'compliance' ? -Infinity : scaled(min, 1 / scale),
            max: scaled(max, 1 / scale),
          })),
        );
        return { min: Math.max(...all.map(({ min }) => min)), max: Math.min(...all.map(({ max }) => max)) };
      });
      const widest = {
        min: Math.min(...ranges.map(({ min }) => min)),
        max: Math.max(...ranges.map(({ max }) => max)),
      };
      const narrowed = within(parameter, widest);
      if (ranges.length > 0 && !(Number(narrowed.min) > Number(narrowed.max))) params.set(name, narrowed);
    }
    return { ...command, params };
  }

  /** What a parameter sets in each variant of its command, found by seeing which settings follow it. */
  private settingsOf(command: Command, name: string): { setting: Setting; scale: number }[][] {
    const phrase: Phrase = { ...command, template: command.write ?? '' };
    if (!usedBy(phrase).some(([used]) => used === name)) return [];
    const [low = [], high = []] = PROBES.map((probe) =>
      variantsOf(phrase, this.profile.class, { [name]: probe }),
    );
    return low.map(({ effects }, variant) =>
      effects.flatMap((setting, index) => {
        const twin = high[variant]?.effects[index];
        if (!('values' in setting) || !twin || !('values' in twin)) return [];
        const value = setting.values.find((each, place) => Number(twin.values[place]) > each);
        return value === undefined ? [] : { setting, scale: value / PROBES[0] };
      }),
    );
  }
}

function scaled(limit: number, scale: number): number {
  return scale === 1 ? limit : Number((limit * scale).toPrecision(12));
}

/** The parameter that a sweep moves: the one called `value`, or the only fractional one. */
export function sweptArgument({ write, params }: Command): string | undefined {
  if (write === undefined) return undefined;
  const floats = usedBy({ name: '', template: write, params }).filter(
    ([, { type, choices }]) => type === 'float' && !choices,
  );
  return (floats.find(([name]) => name === 'value') ?? (floats.length === 1 ? floats[0] : undefined))?.[0];
}

/** A default outside the range goes, so that a call has to say what it wants. */
function within(parameter: Parameter, range: { min?: number; max?: number }): Parameter {
  const min = Math.max(parameter.min ?? -Infinity, range.min ?? -Infinity);
  const max = Math.min(parameter.max ?? Infinity, range.max ?? Infinity);
  const usual = Number(parameter.default);
  return {
    ...parameter,
    min: Number.isFinite(min) ? min : undefined,
    max: Number.isFinite(max) ? max : undefined,
    default: usual >= min && usual <= max ? usual : undefined,
  };
}
