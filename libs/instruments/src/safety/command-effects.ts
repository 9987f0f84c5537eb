import type { JsonObject } from '#contracts/json';
import { placeholdersOf, render } from '../codec/template.js';
import type { Command, Parameter, Template } from '../profile/profile.js';
import { effectsOf, meansOff, type Effect } from './effects.js';

const MOST_VARIANTS = 256;
const MOST_CHANNELS = 16;
const NAMED_SWITCH =
  /^(?:\w+_)?(?:(?:output|rf|hv|laser)(?:_(on|off|enabled?|disable|state))?|(enable|disable)_(?:output|rf|hv|laser))$/;
const QUANTITY_OF_UNIT: Record<string, [quantity: string, scale: number]> = {
  v: ['VOLT', 1],
  vpp: ['VOLT', 1],
  mv: ['VOLT', 1e-3],
  kv: ['VOLT', 1e3],
  a: ['CURR', 1],
  ma: ['CURR', 1e-3],
  ua: ['CURR', 1e-6],
  dbm: ['POW', 1],
};
const NO_LEVEL_NAME = /protect|ovp|ocp|range|threshold|trigger|scale|slew|step|reference|null/;

/** A template with the parameters that fill it. */
export type Phrase = Pick<Command, 'name' | 'params'> & { template: Template };

export interface Utterance {
  args: JsonObject;
  message: string;
  effects: Effect[];
}

/** Where the dialect is not SCPI, the command's name and its parameters' units say what it does. */
export function utter(phrase: Phrase, args: JsonObject, instrumentClass: string): Utterance {
  const message = render(phrase.template, phrase.params, args);
  const effects = effectsOf(message, instrumentClass);
  const isUnknown = (effect: Effect): boolean =>
    effect.is === 'selection' || (effect.is === 'setting' && !effect.bends?.length);
  if (!effects.every(isUnknown)) return { args, message, effects };
  const given = usedBy(phrase).map(([name, parameter]) => ({
    parameter,
    value: args[name] ?? parameter.default,
  }));
  return { args, message, effects: guessed(phrase.name, given) ?? effects };
}

function guessed(name: string, given: { parameter: Parameter; value: unknown }[]): Effect[] | undefined {
  const named = NAMED_SWITCH.exec(name);
  if (named) {
    const state = given.findLast(({ parameter }) => !parameter.unit);
    const word = named[1] ?? named[2] ?? '';
    const isFixed = /^(on|off|disable)$/.test(word) || !state;
    return [{ is: 'switch', on: !meansOff([isFixed ? word : String(state.value)]) }];
  }
  if (NO_LEVEL_NAME.test(name)) return undefined;
  const levels = given.flatMap(({ parameter, value }): Effect[] => {
    const [quantity, scale = 1] = QUANTITY_OF_UNIT[parameter.unit?.toLowerCase() ?? ''] ?? [];
    return quantity ? [{ is: 'level', quantity, values: [Number(value) * scale] }] : [];
  });
  return levels.length > 0 ? levels : undefined;
}

export function usedBy({ template, params }: Phrase): [string, Parameter][] {
  const names = placeholdersOf(template);
  return [...params].filter(([name]) => names.includes(name));
}

/** What a phrase does for each choice and channel, and for the extremes of its numbers. */
export function variantsOf(phrase: Phrase, instrumentClass: string, fixed: JsonObject = {}): Utterance[] {
  let variants = [fixed];
  for (const [name, parameter] of usedBy(phrase)) {
    if (Object.hasOwn(fixed, name)) continue;
    const values = samplesOf(parameter);
    const [first = fixed] = variants;
    variants =
      variants.length * values.length <= MOST_VARIANTS
        ? variants.flatMap((args) => values.map((value) => ({ ...args, [name]: value })))
        : [
            ...variants.map((args) => ({ ...args, [name]: values[0] })),
            ...values.map((value) => ({ ...first, [name]: value })),
          ];
  }
  return variants.flatMap((args) => {
    try {
      return utter(phrase, args, instrumentClass);
    } catch {
      // No caller could send this one either.
      return [];
    }
  });
}

function samplesOf({ type, choices, min, max, unit, default: usual }: Parameter): unknown[] {
  if (type === 'bool') return [true, false];
  if (choices) {
    const labels = [...choices.keys()];
    const areNumbers = /int|float/.test(type) && labels.every((label) => Number.isFinite(Number(label)));
    return areNumbers ? labels.map(Number) : labels;
  }
  if (type === 'string') return usual === undefined ? ['ON', 'OFF'] : [usual, 'ON', 'OFF'];
  if (type === 'int' && !unit && min !== undefined && max !== undefined && max - min < MOST_CHANNELS)
    return Array.from({ length: max - min + 1 }, (_, index) => min + index);
  return [...new Set([max ?? Math.max(1, min ?? 1), min ?? Math.min(0, max ?? 0)])];
}
