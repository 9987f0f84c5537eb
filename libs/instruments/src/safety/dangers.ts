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
  if (effect.is === 'hazard') return { when: 'always', reason: effect.reason };
  if (effect.is === 'recall') return { when: 'always', reason: 'stored settings can switch an output on' };
  if (!('values' in effect)) return undefined;
  if (effect.is === 'setting') {
    const bendsOpen = effect.bends?.some((quantity) => isOpen({ ...effect, quantity, values: [1] }, limits));
    return effect.isMode || bendsOpen
      ? { when: 'live', reason: 'it changes how a live output is driven' }
      : undefined;
  }
  if (!isOpen(effect, limits)) return undefined;
  if (effect.is === 'stored level')
    return { when: 'always', reason: 'it stores a level that a trigger can put on a live output' };
  return { when: 'raised while live', reason: 'it raises a live output', setting: effect };
}

/** Whether no limit bounds it on the side that it drives towards. */
function isOpen(setting: Setting, limits: BenchLimits): boolean {
  const { quantity, values, isInverse, channels = [undefined] } = setting;
  const isBounded = (channel: string | undefined, value: number): boolean => {
    const side = isInverse || (value < 0 && quantity !== 'POW') ? 'min' : 'max';
    const bounds = limits.boundsOn({ quantity, channels: channel === undefined ? undefined : [channel] }, '');
    return bounds.some((bound) => Number.isFinite(bound[side]));
  };
  return (
    DRIVEN.test(quantity) && !channels.every((channel) => values.every((value) => isBounded(channel, value)))
  );
}

/** Power is in dBm as a rule. */
export function raises({ quantity, values, isInverse }: Setting, present: number): boolean {
  return !values.every((value) => {
    if (quantity === 'POW') return value <= present;
    if (isInverse) return value >= present;
    return value === 0 || (Math.sign(value) === Math.sign(present) && Math.abs(value) <= Math.abs(present));
  });
}
