import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import type { Parameter, Parameters, Template } from '../profile/profile.js';
import { faultOfText, placeAt } from './text-place.js';

const PLACEHOLDER = /\{([A-Za-z_]\w*)\}/g;

/** In order of first use, each once. */
export function placeholdersOf(template: Template): string[] {
  return [...new Set(template.match(PLACEHOLDER)?.map((placeholder) => placeholder.slice(1, -1)))];
}

/**
 * The message for arguments that fit `schemaOf(params, …)`. Throws `invalid_arguments` for text that
 * would be more than one value to the instrument.
 */
export function render(template: Template, params: Parameters, args: JsonObject): string {
  const message = template.replace(PLACEHOLDER, (placeholder: string, name: string, offset: number) => {
    const parameter = params.get(name);
    const value = Object.hasOwn(args, name) ? (args[name] ?? parameter?.default) : parameter?.default;
    if (!parameter || value === undefined) throw refusal(name, 'is missing');
    if (typeof value !== 'string' || parameter.choices) return wireValue(name, parameter, value);

    const place = placeAt(template, offset, offset + placeholder.length);
    // An empty default is how a profile writes an optional argument.
    const fault = value === '' && parameter.default === '' ? undefined : faultOfText(value, place);
    if (fault) throw refusal(name, fault);
    return place.quote ? value.replaceAll(place.quote, place.quote.repeat(2)) : value;
  });
  return message.trimEnd();
}

function wireValue(name: string, { type, choices }: Parameter, value: unknown): string {
  if (typeof value === 'boolean') return choices?.get(String(value)) ?? (value ? '1' : '0');
  if (choices) {
    const choice = choices.get(String(value));
    if (choice === undefined) throw refusal(name, `must be one of ${JSON.stringify([...choices.keys()])}`);
    return choice;
  }
  if (typeof value !== 'number' || !Number.isFinite(value)) throw refusal(name, 'must be a finite number');
  if (type !== 'int') return String(value);
  if (!Number.isInteger(value)) throw refusal(name, 'must be a whole number');
  // Some instruments read `1e1` as 1 where they want an integer.
  return String(BigInt(value));
}

function refusal(name: string, fault: string): BenchgateError {
  return new BenchgateError('invalid_arguments', `"${name}" ${fault}. Correct it and call again.`);
}
