import { scpiNumber } from '../../scpi/numbers.js';
import { shortForm, spells } from './header.js';
import { ScpiError } from './scpi-error.js';

export type Value = number | boolean | string;

/** How an argument is read, and how a reply gives it back. */
export interface Argument<T extends Value = Value> {
  initial: T;
  parse(text: string, channel?: number): T;
  format(value: T): string;
}

interface Range {
  min: number;
  /** A list gives each channel its own. */
  max: number | number[];
  initial: number;
  /** The suffix that may follow a number, in upper case. */
  unit?: string;
}

const EXPONENTS = new Map(Object.entries({ '': 0, N: -9, U: -6, M: -3, K: 3, MA: 6, G: 9 }));

export function real(range: Range): Argument<number> {
  const { min, initial, unit } = range;
  return {
    initial,
    format: realText,
    parse(text, channel = 1) {
      const max = typeof range.max === 'number' ? range.max : (range.max[channel - 1] ?? min);
      if (spells('MINimum', text)) return min;
      if (spells('MAXimum', text)) return max;
      if (spells('DEFault', text)) return initial;
      const value = scpiNumber(text) ?? withSuffix(text, unit);
      if (value < min || value > max) throw new ScpiError(-222);
      return value;
    },
  };
}

export function integer(range: Range): Argument<number> {
  const unrounded = real(range);
  return { initial: range.initial, format: String, parse: (text) => Math.round(unrounded.parse(text)) };
}

export function onOff(initial = false, [off, on]: [string, string] = ['0', '1']): Argument<boolean> {
  return {
    initial,
    format: (value) => (value ? on : off),
    parse(text) {
      if (!/^(ON|OFF|1|0)$/i.test(text)) throw new ScpiError(-224);
      return /^(ON|1)$/i.test(text);
    },
  };
}

/** Its value is the short form. The first word is the initial one. */
export function oneOf(...words: [string, ...string[]]): Argument<string> {
  return {
    initial: shortForm(words[0]),
    format: String,
    parse(text) {
      const word = words.find((candidate) => spells(candidate, text));
      if (!word) throw new ScpiError(-224);
      return shortForm(word);
    },
  };
}

export function unquoted(text: string): string {
  const [, quote = '', inside] = /^(["'])(.*)\1$/s.exec(text) ?? [];
  if (inside === undefined) throw new ScpiError(-104);
  return inside.replaceAll(quote + quote, quote);
}

/** As in `+3.30000000E+00`, with more digits where they are needed to give a setting back exactly. */
export function realText(value: number): string {
  const usual = value.toExponential(8);
  const text = Number(usual) === value ? usual : value.toExponential();
  return (value < 0 ? '' : '+') + text.toUpperCase().replace(/E([+-])(\d)$/, 'E$10$2');
}

function withSuffix(text: string, unit: string | undefined): number {
  const [, digits = '', suffix = ''] = /^(.*[\d.])\s*([A-Z]+)$/.exec(text.toUpperCase()) ?? [];
  const value = scpiNumber(digits);
  if (value === undefined) throw new ScpiError(-104);
  const multiplier = unit && suffix.endsWith(unit) ? suffix.slice(0, -unit.length) : '?';
  // The standard's two exceptions to M meaning milli.
  const exponent = ['MHZ', 'MOHM'].includes(suffix) && multiplier === 'M' ? 6 : EXPONENTS.get(multiplier);
  if (exponent === undefined) throw new ScpiError(-131);
  return exponent < 0 ? value / 10 ** -exponent : value * 10 ** exponent;
}
