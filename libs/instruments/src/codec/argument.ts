import { truthOf } from '#rules/typed-arguments';
import type { Parameter } from '../profile/profile.js';
import { numberOf } from '../profile/scalars.js';

/**
 * What a caller would give for a value that a profile has as text, such as a default or a step's
 * argument. Nothing if the parameter does not allow it.
 */
export function argumentFrom(parameter: Parameter, text: string): Parameter['default'] {
  const { type, choices, min = -Infinity, max = Infinity } = parameter;
  if (type === 'string') return text;
  if (type === 'bool') return truthOf(text);
  if (type === 'enum') return choices && labelFor(choices, text);
  const value = numberOf(text);
  if (value === undefined || !Number.isFinite(value) || value < min || value > max) return undefined;
  if (type === 'int' && !Number.isSafeInteger(value)) return undefined;
  return !choices || choices.has(String(value)) ? value : undefined;
}

function labelFor(choices: ReadonlyMap<string, string>, text: string): string | undefined {
  if (choices.has(text)) return text;
  const meaningOf = (word: string): unknown => truthOf(word) ?? numberOf(word) ?? word.toLowerCase();
  const labels = [...choices.keys()];
  return (
    labels.find((label) => choices.get(label) === text) ??
    labels.find((label) => meaningOf(label) === meaningOf(text))
  );
}

/** What `argumentFrom` accepts, for a message. */
export function allowedValues({ type, choices, min, max }: Parameter): string {
  if (type === 'bool') return 'true or false';
  if (choices) return `one of ${[...choices.keys()].join(', ')}`;
  const from = min === undefined ? '' : ` from ${min}`;
  return `a ${type === 'int' ? 'whole ' : ''}number${from}${max === undefined ? '' : ` up to ${max}`}`;
}
