import type { JsonObject } from '#contracts/json';
import { truthOf } from '#rules/typed-arguments';
import { placeholdersOf, render } from '../codec/template.js';
import type { Command, Parameter, Template } from '../profile/profile.js';
import { effectsOf, type Effect } from './effects.js';

const MOST_VARIANTS = 256;
const MOST_CHANNELS = 16;
const CHANNEL_NAME = /chan|^ch\d*$|^(output|port|slot)(_n\w*)?$/;
const NAMED_SWITCH =
  /^(?:(?:set|ch(?:annel)?_?\w)_)?(?:(?:output|rf|rf_output|hv|laser)(?:_(on|off|enabled?|disable|state))?|(enable|disable)_(?:output|rf|hv|laser))$/;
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
const MEASURING = /^:?(CHAN|TRIG|SENS|CALC|CONF|DISP|MEAS|MARK|MATH|FUNC\w*\d|DIG|POD|BUS|SBUS|INP)\w*:/i;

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
    effect.is === 'selection' || (effect.is === 'setting' && !effect.bends);
  if (!effects.every(isUnknown) || MEASURING.test(message)) return { args, message, effects };
  const given = usedBy(phrase).map(([name, parameter]) => ({
    name,
    parameter,
    value: args[name] ?? parameter.default,
  }));
  return {
    args,
    message,
    effects: guessedSwitch(phrase.name, given) ?? guessedLevels(phrase.name, given) ?? effects,
  };
}

type Given = { name: string; parameter: Parameter; value: unknown }[];

/** Only a command that takes nothing but a channel, and on or off, can be taken for a switch. */
function guessedSwitch(command: string, given: Given): Effect[] | undefined {
  const named = NAMED_SWITCH.exec(command);
  const [state, another] = given.filter(({ name }) => !CHANNEL_NAME.test(name));
  if (!named || another) return undefined;
  const word = named[1] ?? named[2] ?? '';
  const isTwoValued =
    state && samplesOf(state.parameter).every((value) => truthOf(String(value)) !== undefined);
  if (state && (!isTwoValued || /^(on|off|disable)$/.test(word)))
    return word === 'on' ? [{ is: 'switch', on: true, isGuess: true }] : undefined;
  return [
    {
      is: 'switch',
      on: state ? truthOf(String(state.value)) !== false : !/off|disable/.test(word),
      isGuess: true,
    },
  ];
}

function guessedLevels(command: string, given: Given): Effect[] | undefined {
  if (NO_LEVEL_NAME.test(command)) return undefined;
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

/** The parameters that name a channel, where the profile does not say which channels there are. */
export function openChannelsOf(phrase: Phrase): [string, Parameter][] {
  return usedBy(phrase).filter(([name, parameter]) => {
    const isOpen =
      !parameter.choices &&
      (parameter.type === 'string' || (parameter.type === 'int' && !isFewIntegers(parameter)));
    return isOpen && (CHANNEL_NAME.test(name) || phrase.template.includes(`(@{${name}}`));
  });
}

export function openChannelIn(phrase: Phrase, args: JsonObject): string | undefined {
  return openChannelsOf(phrase).map(([name, parameter]) =>
    String((args[name] as Parameter['default']) ?? parameter.default),
  )[0];
}

/** Arguments that put a phrase on one channel, however the caller spelt that. */
export function onChannel(phrase: Phrase, channel: string): JsonObject {
  const entries = openChannelsOf(phrase).map(
    ([name, { type }]) => [name, type === 'int' ? Number(channel.replace(/^\D+/, '')) : channel] as const,
  );
  return Object.fromEntries(entries);
}

/** What a phrase does for each choice and channel, and for zero and the extremes of its numbers. */
export function variantsOf(phrase: Phrase, instrumentClass: string, given: JsonObject = {}): Utterance[] {
  const fixed = { ...onChannel(phrase, '1'), ...given };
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

function samplesOf(parameter: Parameter): unknown[] {
  const { type, choices, min, max, default: usual } = parameter;
  if (type === 'bool') return [true, false];
  if (choices) return /int|float/.test(type) ? [...choices.keys()].map(Number) : [...choices.keys()];
  if (type === 'string') return usual === undefined ? ['ON', 'OFF'] : [usual, 'ON', 'OFF'];
  if (isFewIntegers(parameter))
    return Array.from({ length: Number(max) - Number(min) + 1 }, (_, index) => Number(min) + index);
  const [least, most] = [min ?? Math.min(-1, max ?? -1), max ?? Math.max(1, min ?? 1)];
  return [...new Set([most, Math.min(Math.max(0, least), most), least])];
}

function isFewIntegers({ type, unit, min, max }: Parameter): boolean {
  return type === 'int' && !unit && Number(max) - Number(min) < MOST_CHANNELS;
}
