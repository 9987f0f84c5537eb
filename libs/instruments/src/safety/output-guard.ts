import { BenchgateError } from '#contracts/errors';
import { readingOf } from '../codec/reading.js';
import type { BenchLimits } from './bench-limits.js';
import { dangerOf, raises, type Danger } from './dangers.js';
import {
  mayShareChannel,
  meansOff,
  numberOnWire,
  type Effect,
  type Setting,
  type Switch,
} from './effects.js';
import { onlySwitchesOff, type Outputs, type Probe } from './outputs.js';

/** Resolves with nothing if the instrument does not answer that query. */
export type Ask = (query: string) => Promise<string | undefined>;

interface Attempt {
  command: string;
  effects: Effect[];
  mayBeDangerous: boolean;
  ask: Ask;
}

/** Stands between every message and the wire. It asks the instrument, whose knobs a person may have turned. */
export class OutputGuard {
  /** What was sent last, for an instrument that cannot be asked. */
  private readonly sent = new Map<string, number>();

  constructor(
    private readonly limits: BenchLimits,
    private readonly outputs: Outputs,
  ) {}

  async assertAllowed(attempt: Attempt): Promise<void> {
    const { command, effects, mayBeDangerous } = attempt;
    if (effects.every(({ is }) => is === 'read') || onlySwitchesOff(effects)) return;
    const [mistake] = this.limits.mistakes;
    if (mistake)
      throw new BenchgateError(
        'device_unavailable',
        `Nothing was sent, because the "limits" in bench.yaml cannot be kept: ${mistake}.`,
      );
    this.limits.assertKept(effects, command);
    for (const effect of mayBeDangerous ? [] : effects) {
      const danger = dangerOf(effect, this.outputs.isSource, this.limits);
      if (danger && (await this.applies(danger, 'channel' in effect ? effect : {}, attempt)))
        throw new BenchgateError(
          'found_dangerous',
          `This call of ${command} is dangerous, because ${danger.reason}. It was not allowed as that, so nothing was changed.`,
        );
    }
    for (const effect of effects)
      if (effect.is === 'measurement' || ('on' in effect && effect.on))
        await this.assertLevelsKept('on' in effect ? effect : {}, attempt);
  }

  /** Before sending, with `isDone` false: a message that fails may still have taken effect. */
  note(effects: Effect[], isDone: boolean): void {
    for (const effect of effects) {
      if (['recall', 'reset', 'measurement'].includes(effect.is)) this.sent.clear();
      if (!('on' in effect) && !('values' in effect && effect.is !== 'setting')) continue;
      const sort = keyOf({ ...effect, channel: undefined });
      for (const key of this.sent.keys())
        if (key === sort || (effect.channel === undefined && key.startsWith(sort))) this.sent.delete(key);
      this.sent.set(keyOf(effect), isDone ? Number('on' in effect ? effect.on : effect.values[0]) : NaN);
    }
  }

  private async applies(danger: Danger, where: { channel?: number }, { ask }: Attempt): Promise<boolean> {
    if (danger.when === 'always') return true;
    if ('setting' in danger && !raises(danger.setting, NaN)) return false;
    const states = [];
    for (const probe of this.outputs.switches)
      if (mayShareChannel(probe.effect, where)) states.push(await this.stateOf(probe, ask));
    const known = states.filter((state) => !Number.isNaN(state));
    const isSure = known.length > 0 && known.length === states.length;
    if (danger.when === 'off') return !isSure || known.includes(0);
    if (isSure && known.every((state) => state === 0)) return false;
    if (!('setting' in danger)) return true;
    const { setting } = danger;
    const own = this.outputs.levels.filter(
      ({ effect }) => keyOf(effect) === keyOf(setting) && effect.query === setting.query,
    );
    const probe = own.length === 1 ? own[0] : undefined;
    return raises(
      setting,
      await this.levelOf(probe ?? { command: '', effect: setting, query: setting.query }, ask),
    );
  }

  /** A level from before the hold, from the front panel or from a reset is no way round a limit. */
  private async assertLevelsKept(where: { channel?: number }, { effects, ask }: Attempt): Promise<void> {
    for (const probe of this.outputs.levels) {
      const { effect, command } = probe;
      const isBeingSet = effects
        .slice(
          0,
          effects.findIndex(({ is }) => is === 'switch' || is === 'measurement'),
        )
        .some((other) => 'values' in other && keyOf(other) === keyOf(effect));
      if (isBeingSet || !mayShareChannel(effect, where) || this.limits.boundsOn(effect, command).length === 0)
        continue;
      const value = await this.levelOf(probe, ask);
      const broken = this.limits.brokenBy({ ...effect, values: [value] }, command);
      if (!broken) continue;
      const channel = effect.channel === undefined ? '' : ` on channel ${effect.channel}`;
      const state = Number.isNaN(value) ? 'cannot be read' : `is ${value}`;
      throw new BenchgateError(
        'forbidden',
        `The setting of ${command}${channel} ${state}, and the bench allows ${broken.text}. Nothing was changed. Set it within that first.`,
      );
    }
  }

  private async stateOf({ query, effect }: Probe<Switch>, ask: Ask): Promise<number> {
    const reply = query === undefined ? undefined : await ask(query);
    if (reply === undefined) return this.lastSent(effect);
    return Number(!reply.split(',').every((state) => meansOff([state.trim()])));
  }

  private async levelOf({ query, effect, returns }: Probe<Setting>, ask: Ask): Promise<number> {
    const reply = query === undefined ? undefined : await ask(query);
    if (reply === undefined) return this.lastSent(effect);
    const value = returns?.parser ? readingOf(returns, reply).value : reply;
    return numberOnWire(String(value));
  }

  private lastSent(effect: Switch | Setting): number {
    return this.sent.get(keyOf(effect)) ?? this.sent.get(keyOf({ ...effect, channel: undefined })) ?? NaN;
  }
}

function keyOf(effect: Switch | Setting): string {
  return `${effect.is} ${'on' in effect ? '' : effect.quantity} ${effect.channel ?? ''}`;
}
