import { LRUCache } from 'lru-cache';
import { BenchgateError } from '#contracts/errors';
import { readingOf } from '../codec/reading.js';
import type { BenchLimits } from './bench-limits.js';
import { mayShareChannel, type OnChannels } from './channels.js';
import { dangerOf, raises, type Danger } from './dangers.js';
import {
  effectsOf,
  meansOff,
  numberOnWire,
  onlySwitchesOff,
  type Effect,
  type Setting,
  type Switch,
} from './effects.js';
import { Outputs, type Probe } from './outputs.js';

/** Resolves with nothing if the instrument has no such query, and with empty text if it did not answer this time. */
export type Ask = (query: string, isCertain: boolean) => Promise<string | undefined>;

export interface Attempt {
  command: string;
  effects: Effect[];
  /** As the caller spelt it, where the profile leaves the channels open. */
  channel?: string;
  mayBeDangerous: boolean;
  ask: Ask;
}

/** Stands between every message and the wire. It asks the instrument, whose knobs a person may have turned. */
export class OutputGuard {
  /** What was sent last, for an instrument that cannot be asked. */
  private readonly sent = new Map<string, number>();
  private readonly ofChannel = new LRUCache<string, Outputs>({
    max: 64,
    memoMethod: (channel) => new Outputs(this.limits.profile, channel),
  });

  constructor(
    private readonly limits: BenchLimits,
    private readonly outputs: Outputs,
  ) {}

  async assertAllowed(attempt: Attempt): Promise<void> {
    const { command, effects, mayBeDangerous } = attempt;
    if (effects.every(({ is }) => is === 'read' || is === 'read-out') || onlySwitchesOff(effects)) return;
    const [mistake] = this.limits.mistakes;
    if (mistake)
      throw new BenchgateError(
        'device_unavailable',
        `Nothing was sent, because the "limits" in bench.yaml cannot be kept: ${mistake}.`,
      );
    this.limits.assertKept(effects, command);
    for (const effect of mayBeDangerous ? [] : effects) {
      const danger = dangerOf(effect, this.outputs.isSource, this.limits);
      if (danger && (await this.applies(danger, 'channels' in effect ? effect : {}, attempt)))
        throw new BenchgateError(
          'found_dangerous',
          `This call of ${command} is dangerous, because ${danger.reason}. It was not allowed as that, so nothing was changed.`,
        );
    }
    for (const [index, effect] of this.limits.bounds.length > 0 ? effects.entries() : [])
      if (effect.is === 'measurement' || ('on' in effect && effect.on))
        for (const outputs of this.outputsAt('on' in effect ? effect : {}, attempt))
          await this.assertWithinLimits(
            outputs,
            'on' in effect ? effect : {},
            effects.slice(0, index),
            attempt.ask,
          );
  }

  /** Before sending, with `isDone` false: a message that fails may still have taken effect. */
  note(effects: Effect[], isDone: boolean): void {
    for (const effect of effects) {
      if (['recall', 'reset', 'measurement'].includes(effect.is)) this.sent.clear();
      if (!('on' in effect) && !('values' in effect && effect.is !== 'setting')) continue;
      const [sort = ''] = keysOf({ ...effect, channels: undefined });
      for (const key of this.sent.keys())
        if (key === sort || (!effect.channels && key.startsWith(sort))) this.sent.delete(key);
      for (const key of keysOf(effect))
        this.sent.set(key, isDone ? Number('on' in effect ? effect.on : effect.values[0]) : NaN);
    }
  }

  private outputsAt({ channels = [] }: OnChannels, { channel }: Attempt): Outputs[] {
    const named = channel !== undefined && channels.length <= 1 ? [channel] : channels;
    return this.outputs.hasOpenChannels && named.length > 0
      ? named.map((each) => this.ofChannel.memo(each))
      : [this.outputs];
  }

  private async applies(danger: Danger, where: OnChannels, attempt: Attempt): Promise<boolean> {
    if (danger.when === 'always') return true;
    if ('setting' in danger && !raises(danger.setting, NaN)) return false;
    const all = this.outputsAt(where, attempt);
    const states = [];
    for (const probe of all.flatMap(({ switches }) => switches))
      if (mayShareChannel(probe.effect, where)) states.push(await this.read(probe, attempt.ask));
    if (danger.when === 'off') return states.length === 0 || states.some((state) => state !== 1);
    if (states.length > 0 && states.every((state) => state === 0)) return false;
    if (!('setting' in danger)) return true;
    const { setting } = danger;
    const [own, another] = all
      .flatMap(({ levels }) => levels)
      .filter(
        ({ effect }) => keysOf(effect).join() === keysOf(setting).join() && effect.query === setting.query,
      );
    const probe = own && !another ? own : { command: '', effect: setting, query: setting.query };
    return raises(setting, await this.read(probe, attempt.ask));
  }

  /** A setting from before the hold, from the front panel or from a reset is no way round a limit. */
  private async assertWithinLimits(
    { levels, benders }: Outputs,
    where: OnChannels,
    before: Effect[],
    ask: Ask,
  ): Promise<void> {
    const { limits } = this;
    const isAtIssue = ({ effect }: Probe): boolean =>
      mayShareChannel(effect, where) &&
      !before.some((other) => 'values' in other && keysOf(other).join() === keysOf(effect).join());
    for (const probe of levels.filter(isAtIssue)) {
      if (limits.boundsOn(probe.effect, probe.command).length === 0) continue;
      const value = await this.read(probe, ask);
      const broken = limits.brokenBy({ ...probe.effect, values: [value] }, probe.command);
      if (broken) throw leftOver(probe, Number.isNaN(value) ? '' : String(value), broken.text);
    }
    for (const probe of benders.filter(isAtIssue)) {
      const reply = await this.replyTo(probe, ask);
      if (reply === undefined) continue;
      const effects = effectsOf(`${probe.effect.quantity} ${reply}`, limits.profile.class);
      const evaded = limits.evadedBy(
        effects.map((effect) => ({ ...effect, channels: probe.effect.channels })),
        probe.command,
      );
      if (evaded) throw leftOver(probe, reply, evaded);
    }
  }

  /** A switch is 1 or 0. NaN where nobody knows. */
  private async read(probe: Probe, ask: Ask): Promise<number> {
    const { effect } = probe;
    const reply = await this.replyTo(probe, ask);
    if (reply === '') return NaN;
    if (reply !== undefined)
      return 'on' in effect
        ? Number(!reply.split(',').every((state) => meansOff([state.trim()])))
        : numberOnWire(reply);
    const [key = '', another] = keysOf(effect);
    const [sort = ''] = keysOf({ ...effect, channels: undefined });
    return another ? NaN : (this.sent.get(key) ?? this.sent.get(sort) ?? NaN);
  }

  private async replyTo({ query, returns }: Probe, ask: Ask): Promise<string | undefined> {
    const reply = query === undefined ? undefined : await ask(query, returns !== undefined);
    return reply && returns?.parser ? String(readingOf(returns, reply).value) : reply;
  }
}

function keysOf(effect: Switch | Setting): string[] {
  return (effect.channels ?? ['']).map(
    (channel) => `${effect.is} ${'on' in effect ? '' : effect.quantity} ${channel}`,
  );
}

function leftOver({ command, effect }: Probe, value: string, limit: string): BenchgateError {
  const channel = effect.channels ? ` on channel ${effect.channels.join()}` : '';
  return new BenchgateError(
    'forbidden',
    `The setting of ${command}${channel} ${value ? `is ${value}` : 'cannot be read'}, and the bench allows ${limit}. Nothing was changed. Set it anew first.`,
  );
}
