import { BenchgateError } from '#contracts/errors';
import { splitOutsideQuotes } from '../scpi/message.js';
import { scpiNumber } from '../scpi/numbers.js';

export const STATUSES = ['overload', 'negative_overload', 'not_a_number'] as const;
export type Status = (typeof STATUSES)[number];

/** SCPI's infinity is 9.9E37 and its not-a-number 9.91E37. Neither survives a float32 exactly. */
export const LEAST_OVERLOAD = 9.89e37;
const NOT_A_NUMBER = 9.91e37;
const QUOTED_CHARACTERS = 200;

const ECHOED_HEADER = /^(?:[A-Za-z\d]*(?::\w+)+|\*?[A-Z][A-Z\d_]*)\??(?: *= *| +)(?=\S)/;
// "ERROR 5" has the shape of an echoed header and a reading.
const COMPLAINT = /^(E\d*\b|ERR|FAIL|FAULT|INVALID|OVER|OVLD|UNDER|WARN)/;

export function statusOf(value: number): Status | undefined {
  if (Math.abs(value) < LEAST_OVERLOAD) return undefined;
  if (Number.isNaN(value) || Math.abs(Math.abs(value) - NOT_A_NUMBER) < 0.005e37) return 'not_a_number';
  return value > 0 ? 'overload' : 'negative_overload';
}

/** The text of one value, without the header that some instruments repeat before it, and without quotes. */
export function bareValue(text: string): string {
  return unquoted(COMPLAINT.test(text) ? text : text.replace(ECHOED_HEADER, '')).trim();
}

/** A unit may follow only if it is the expected one: `5 mV` is not 5 V. */
export function numberIn(text: string, unit = ''): number | undefined {
  const plain = scpiNumber(text);
  if (plain !== undefined) return plain;
  const value = bareValue(text);
  if (/^[+-]?(nan|n?inf(inity)?)$/i.test(value)) return NaN;
  const hasUnit = unit !== '' && value.toLowerCase().endsWith(unit.toLowerCase());
  return scpiNumber(hasUnit ? value.slice(0, -unit.length).trimEnd() : value);
}

export function unquoted(text: string): string {
  const quote = text.charAt(0);
  if ((quote !== '"' && quote !== "'") || text.length < 2 || !text.endsWith(quote)) return text;
  const pieces = text.slice(1, -1).split(quote + quote);
  return pieces.some((piece) => piece.includes(quote)) ? text : pieces.join(quote);
}

/** A separator at the very end starts no item. */
export function itemsOf(text: string, separator: string): string[] {
  const items =
    separator.length === 1 && /["(]/.test(text)
      ? splitOutsideQuotes(text, separator)
      : text.split(separator === ' ' ? / +/ : separator);
  if (items.length > 1 && items.at(-1) === '') items.pop();
  return items.map((item) => item.trim());
}

export function badReply(reply: string, fault: string): BenchgateError {
  const shown = reply.length > QUOTED_CHARACTERS ? `${reply.slice(0, QUOTED_CHARACTERS)}…` : reply;
  return new BenchgateError('device_error', `The instrument replied ${JSON.stringify(shown)}, ${fault}.`);
}
