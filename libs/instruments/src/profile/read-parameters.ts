import { z } from 'zod';
import type { JsonObject } from '#contracts/json';
import { Flaw, within } from '#rules/flaw';
import { truthOf } from '#rules/typed-arguments';
import { allowedValues, argumentFrom } from '../codec/argument.js';
import { isSendable } from '../codec/text-place.js';
import { listOf, number, oneOf, SAFETY_FLAGS, section, text } from './fields.js';
import type { Parameter } from './profile.js';
import { parameterName } from './read-template.js';
import { numberOf } from './scalars.js';

const parameterSection = section(
  {
    type: oneOf('string', 'float', 'int', 'enum', 'bool').optional(),
    description: text.default(''),
    unit: text.optional(),
    min: number.optional(),
    max: number.optional(),
    default: text.optional(),
    options: listOf(text).optional(),
    map: z.record(z.string(), text, 'it must be a mapping of labels to values').optional(),
  },
  ['max', 'min', 'options', 'map', 'type', ...SAFETY_FLAGS],
);

type Written = ReturnType<typeof parameterSection>;

export function readParameters(written: JsonObject = {}): Map<string, Parameter> {
  const params = new Map<string, Parameter>();
  for (const [key, value] of Object.entries(written)) {
    const name = parameterName(key);
    if (params.has(name)) throw new Flaw([key], `another parameter is also named "${name}"`);
    const long = typeof value === 'string' ? { type: value } : value;
    params.set(
      name,
      within([key], () => readParameter(parameterSection(long))),
    );
  }
  return params;
}

function readParameter(written: Written): Parameter {
  const { description, unit, min = -Infinity, max = Infinity } = written;
  if (min > max || min === Infinity || max === -Infinity) {
    throw new Flaw(['min'], `${min} is above max, ${max}`);
  }
  const hasRange = min > -Infinity || max < Infinity;
  const parameter: Parameter = { description, ...typeOf(written, hasRange) };
  if (unit) parameter.unit = unit;

  if (parameter.type === 'float' || parameter.type === 'int') {
    if (min > -Infinity) parameter.min = min;
    if (max < Infinity) parameter.max = max;
  } else if (hasRange && !isEveryChoiceWithin(parameter, min, max)) {
    const cause = parameter.choices
      ? 'not every option lies in this range'
      : 'a range needs type float or int';
    throw new Flaw([max < Infinity ? 'max' : 'min'], cause);
  }

  if (written.default !== undefined) {
    parameter.default = argumentFrom(parameter, written.default);
    if (parameter.default === undefined) {
      throw new Flaw(['default'], `${written.default} is not ${allowedValues(parameter)}`);
    }
  }
  return parameter;
}

/** Whatever its declared type, a parameter whose labels are not of that type is an enum. */
function typeOf(written: Written, hasRange: boolean): Pick<Parameter, 'type' | 'choices'> {
  const { type = hasRange ? 'float' : 'string' } = written;
  const mapped = Object.entries(written.map ?? {});
  const options = type === 'bool' ? [] : (written.options ?? []);
  const pairs = mapped.length > 0 ? mapped : options.map((option): [string, string] => [option, option]);
  if (pairs.length === 0) {
    if (type === 'enum') throw new Flaw(['type'], 'an enum needs options');
    return { type };
  }
  if (!pairs.every(([, wire]) => isSendable(wire))) {
    throw new Flaw(
      [mapped.length > 0 ? 'map' : 'options'],
      'it holds a control character or one outside Latin-1',
    );
  }
  const typed = pairs.map(([label, wire]) => [typedLabel(type, label), wire] as const);
  return typed.every(([label]) => label !== undefined)
    ? { type, choices: new Map(typed.map(([label, wire]) => [String(label), wire])) }
    : { type: 'enum', choices: new Map(pairs) };
}

function typedLabel(type: Parameter['type'], label: string): Parameter['default'] {
  if (type === 'bool') return truthOf(label);
  return type === 'float' || type === 'int' ? argumentFrom({ type, description: '' }, label) : undefined;
}

function isEveryChoiceWithin({ choices }: Parameter, min: number, max: number): boolean {
  const values = [...(choices?.values() ?? [])].map((wire) => numberOf(wire) ?? NaN);
  return values.length > 0 && values.every((value) => value >= min && value <= max);
}
