import type { BenchLimits } from './bench-limits.js';
import type { Effect, Setting } from './effects.js';

const DRIVEN = /^(VOLT|CURR|POW|RES)\b/;

/** Why an effect is dangerous, and what that depends on. */
export type Danger = { reason: string } & (
  { when: 'always' | 'off' | 'live' } | { when: 'raised while live'; setting: Setting }
);

/** The rules of danger. They hold whatever a profile has flagged. */
export function dangerOf(effect: Effect, isSource: boolean, limits: BenchLimits): Danger | undefined {
  if (effect.is === 'switch')
    return effect.on ? { when: 'always', reason: 'it switches an output on' } : undefined;
  if (effect.is === 'measurement') return { when: 'off', reason: 'it switches on an output that is off' };
  if (!isSource) return undefined;
  if (effect.is === 'recall') return { when: 'always', reason: 'stored settings can switch an output on' };
  if (!('values' in effect)) return undefined;
  const isOpen = (quantity: string): boolean =>
    DRIVEN.test(quantity) && limits.boundsOn({ quantity, channel: effect.channel }, '').length === 0;
  if (effect.is === 'setting')
    return effect.bends?.some(isOpen)
      ? { when: 'live', reason: 'it changes how a live output is driven' }
      : undefined;
  if (!isOpen(effect.quantity)) return undefined;
  if (effect.is === 'stored level')
    return { when: 'always', reason: 'it stores a level that a trigger can put on a live output' };
  return { when: 'raised while live', reason: 'it raises a live output', setting: effect };
}

/** Power is in dBm as a rule, and a load draws more at a lower resistance. */
export function raises({ quantity, values }: Setting, present: number): boolean {
  return !values.every((value) => {
    if (quantity === 'POW') return value <= present;
    if (quantity === 'RES') return value >= present;
    return value === 0 || (Math.sign(value) === Math.sign(present) && Math.abs(value) <= Math.abs(present));
  });
}
