import type { JsonObject } from '#contracts/json';
import { truthOf } from '#rules/typed-arguments';
import { compiledPattern } from '../profile/pattern.js';
import type { TextReturns } from '../profile/profile.js';
import { badReply, bareValue, itemsOf, numberIn, statusOf, unquoted, type Status } from './reply-values.js';

interface Element {
  value: string | number | boolean | null;
  status?: Status;
}

/**
 * A reply as `{value, unit}`. An overload or a not-a-number is null, and `status` says which came first.
 * Throws `device_error` for a reply that is not of the declared type.
 */
export function readingOf(returns: TextReturns, raw: string): JsonObject {
  const { type, unit, fields, separator } = returns;
  const text = parsed(returns.parser, raw.trim()).trim();

  if (fields) {
    const items = itemsOf(text, separator);
    if (items.length !== fields.length) {
      throw badReply(raw, `which has ${items.length} fields where the profile names ${fields.length}`);
    }
    const elements = fields.map((field, at) => elementOf(field.type, field.unit, items[at] ?? '', raw));
    return {
      value: Object.fromEntries(fields.map(({ name }, at) => [name, elements[at]?.value])),
      units: Object.fromEntries(fields.flatMap((field) => (field.unit ? [[field.name, field.unit]] : []))),
      ...firstStatus(elements),
    };
  }
  if (type === 'array') {
    const items = text === '' && returns.elementType === 'string' ? [] : itemsOf(text, separator);
    const elements = items.map((item) => elementOf(returns.elementType, unit, item, raw));
    return { value: elements.map(({ value }) => value), ...(unit && { unit }), ...firstStatus(elements) };
  }
  if (type !== 'string' && /[,;]/.test(text)) {
    throw badReply(raw, "which has several fields. Add a parser or fields to the command's returns");
  }
  return { ...elementOf(type, unit, text, raw), ...(unit && { unit }) };
}

/** A parser that finds nothing leaves the reply as it is. */
function parsed(parser: TextReturns['parser'], text: string): string {
  switch (parser?.type) {
    case undefined:
      return text;
    case 'regex': {
      const matcher = compiledPattern(parser.pattern).matcher(text);
      return (matcher.find() ? matcher.group(parser.group) : null) ?? text;
    }
    case 'strip': {
      const rest = text.startsWith(parser.prefix) ? text.slice(parser.prefix.length) : text;
      return rest.endsWith(parser.suffix) ? rest.slice(0, rest.length - parser.suffix.length) : rest;
    }
    case 'split':
      return text.split(parser.delimiter).at(parser.index) ?? text;
  }
}

function elementOf(
  type: TextReturns['elementType'],
  unit: string | undefined,
  text: string,
  raw: string,
): Element {
  if (type === 'string') return { value: unquoted(text) };
  const number = numberIn(text, unit);
  if (type === 'bool') {
    const value = truthOf(number === undefined ? bareValue(text) : String(number));
    if (value === undefined) throw badReply(raw, 'where 1, 0, ON or OFF was expected');
    return { value };
  }
  if (number === undefined) throw badReply(raw, `where a number${unit ? ` in ${unit}` : ''} was expected`);
  const status = statusOf(number);
  if (status) return { value: null, status };
  if (type === 'int' && !Number.isSafeInteger(number)) {
    throw badReply(raw, 'where a whole number below 2^53 was expected');
  }
  return { value: number };
}

function firstStatus(elements: Element[]): { status?: Status } {
  const status = elements.find((element) => element.status)?.status;
  return status ? { status } : {};
}
