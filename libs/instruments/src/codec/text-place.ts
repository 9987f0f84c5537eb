import type { Template } from '../profile/profile.js';
import { scpiNumber } from '../scpi/numbers.js';

/** Where in a template a text value lands, which decides what it may hold. */
export interface Place {
  quote?: string;
  isScript: boolean;
  /** The text of its own command on either side, with the contents of strings hidden. */
  before: string;
  after: string;
}

const CHANNELS = String.raw`[\w!:, ]+`;
const BARE_CHANNELS = new RegExp(`^${CHANNELS}$`);
const CHANNEL_LIST = new RegExp(String.raw`^\(@${CHANNELS}\)$`);

/** Printable Latin-1: no character of it ends a message, and each is one byte. */
export function isSendable(text: string): boolean {
  return /^[ -~\xa0-\xff]*$/.test(text);
}

/** Keeps the length, so that offsets stay valid. */
export function withStringsHidden(template: Template): string {
  return template.replace(/"[^"]*"|'[^']*'/g, (quoted) => quoted.charAt(0).repeat(quoted.length));
}

/** Such as TSP. The parentheses of a channel list are SCPI's own. */
export function isScript(template: Template): boolean {
  return /=|\((?!@)/.test(withStringsHidden(template));
}

export function placeAt(template: Template, start: number, end: number): Place {
  const bare = withStringsHidden(template);
  return {
    quote: /["']/.exec(bare.charAt(start))?.[0],
    isScript: isScript(template),
    before: bare.slice(bare.lastIndexOf(';', start) + 1, start).trimStart(),
    after: bare.slice(end).replace(/;.*/, '').trimEnd(),
  };
}

/** Says why the instrument would take the text for more than one value, or nothing if it would not. */
export function faultOfText(text: string, place: Place): string | undefined {
  if (!isSendable(text)) return 'must not hold control characters or characters outside Latin-1';
  if (place.quote) {
    // A script does not read a doubled quote as one, and a backslash would undo the closing quote.
    const endsString = place.isScript && (text.includes(place.quote) || text.includes('\\'));
    return endsString ? `must not hold ${place.quote} or a backslash` : undefined;
  }
  if (!/[\s?=(]/.test(place.before)) {
    return /^\w+$/.test(text) ? undefined : 'is part of a header, so must be letters, digits and _ only';
  }
  if (place.isScript) {
    return /^[A-Za-z_][\w.]*$/.test(text) || isPlainNumber(text) ? undefined : 'must be one word or number';
  }
  if (/\(@[^)]*$/.test(place.before)) {
    return BARE_CHANNELS.test(text) ? undefined : 'must be channels, such as 101,103:105';
  }
  return faultOfArgument(text, place);
}

function faultOfArgument(text: string, { before, after }: Place): string | undefined {
  if (!text.trim()) return 'must not be empty';
  if (/[;"'?]|(?<!\w)#/.test(text)) return 'must not hold ; ? or quotes, or start with #';
  if (CHANNEL_LIST.test(text)) return undefined;
  if (!hasPairedParentheses(text)) return 'must close each parenthesis that it opens';
  if (text.includes(',')) {
    // A list in front of another argument would take that one's place, and so escape its range.
    const isList = after === '' && text.split(',').every((item) => isPlainNumber(item.trim()));
    return isList
      ? undefined
      : 'may hold a comma only in a channel list, or between numbers that end the command';
  }
  const isWholeArgument = /^\S+\s*$|,\s*$/.test(before) && /^\s*(,|$)/.test(after);
  return isWholeArgument || !/\s/.test(text) ? undefined : 'must not hold a space';
}

function isPlainNumber(text: string): boolean {
  return !text.startsWith('#') && scpiNumber(text) !== undefined;
}

function hasPairedParentheses(text: string): boolean {
  let depth = 0;
  for (const character of text) {
    if (character === '(') depth++;
    if (character === ')' && --depth < 0) return false;
  }
  return depth === 0;
}
