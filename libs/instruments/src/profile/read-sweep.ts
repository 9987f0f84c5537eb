import { Flaw } from '#rules/flaw';
import { placeholdersOf } from '../codec/template.js';
import { LIMITS } from '#contracts/limits';
import { pattern, SAFETY_FLAGS, section, text, wholeNumber } from './fields.js';
import type { Parameter, Parameters, Sweep, Template } from './profile.js';
import { parameterName, readTemplate } from './read-template.js';

export const SWEEP_PLACEHOLDERS = ['value', 'sweep_rate'];

const LEAST_POLL_MS = 50;
const ANY_NUMBER: Parameter = { type: 'float', description: '' };

const sweepSection = section(
  {
    rate_param: text.default('sweep_rate'),
    command: text,
    check_command: text,
    check_idle_match: pattern.min(1, 'it is empty'),
    stop_command: text,
    poll_interval_ms: wholeNumber(0, LIMITS.maxToolTimeoutMs).default(1000),
  },
  ['rate_param', 'max', 'min', ...SAFETY_FLAGS],
);

export function readSweep(value: unknown, declared: Parameters): Sweep {
  const written = sweepSection(value);
  const rateName = parameterName(written.rate_param);
  const template = (key: 'command' | 'check_command' | 'stop_command'): Template =>
    readTemplate(written[key], [key]).replaceAll(`{${rateName}}`, '{sweep_rate}');

  const command = template('command');
  const used = placeholdersOf(command);
  const missing = SWEEP_PLACEHOLDERS.find((name) => !used.includes(name));
  if (missing) throw new Flaw(['command'], `it must use {${missing}}`);

  // The setter may have its own name for the target, whose range must still hold.
  const others = [...declared].filter(
    ([name, parameter]) => name !== rateName && !used.includes(name) && isNumeric(parameter),
  );
  if (!declared.has('value') && others.length > 1) {
    throw new Flaw([], 'it is not clear which parameter is the target; name that one "value"');
  }
  const target = declared.get('value') ?? others[0]?.[1] ?? ANY_NUMBER;
  const rate = declared.get(rateName) ?? declared.get('sweep_rate') ?? ANY_NUMBER;
  if (!isNumeric(target) || !isNumeric(rate)) throw new Flaw([], 'its value and rate must be float or int');

  return {
    command,
    value: target,
    rate,
    checkCommand: template('check_command'),
    idlePattern: written.check_idle_match,
    stopCommand: template('stop_command'),
    pollIntervalMs: Math.max(LEAST_POLL_MS, written.poll_interval_ms),
  };
}

function isNumeric({ type }: Parameter): boolean {
  return type === 'float' || type === 'int';
}
