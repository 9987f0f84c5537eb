import { messageOf } from '#contracts/errors';
import { SEND_SCPI } from '#contracts/instruments';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { recordedText } from '#contracts/recorded-text';
import { numberIn, statusOf } from '#instruments/codec/reply-values';
import { partOf } from '#rules/json-path';
import { truthOf } from '#rules/typed-arguments';
import type { BoundCall } from './bind.js';
import { judgeNumber, MATCHES, rounded } from './checks.js';
import type { StepRecord } from './record.js';
import type { CallStep } from './sequence.js';
import { factorBetween } from './units.js';

const KEPT_CHARACTERS = 1000;

export type Finding = Pick<
  StepRecord,
  'verdict' | 'value' | 'status' | 'unit' | 'margin' | 'marginal' | 'message'
>;

/** What a step makes of its call's result. A value of the wrong sort says that the test broke, and nothing of the board. */
export function judge(step: CallStep, call: BoundCall, result: unknown): Finding {
  if (step.type === 'action') return { verdict: 'done' };
  try {
    const { check } = step;
    const reading = readingIn(step, call, result);
    const { value } = reading;
    const wrong = (sort: string): Error =>
      new Error(
        `The result is ${recordedText(JSON.stringify(value), 200)}, and no ${sort}.${isJsonObject(value) ? ' "field" picks a part.' : ''}`,
      );
    const kept = { ...reading, value: shortened(value) };
    if (!check) return { verdict: 'done', ...kept };
    if (reading.status)
      return { verdict: 'fail', ...kept, message: `The reading is ${reading.status.replaceAll('_', ' ')}.` };
    if (check.of === 'number') {
      if (typeof value !== 'number') throw wrong('number');
      return { ...judgeNumber(check, value), ...kept };
    }
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean')
      throw wrong('single value');
    const text = String(value);
    if (check.of === 'truth' && truthOf(text) === undefined) throw wrong('true or false');
    const passes =
      check.of === 'text' ? MATCHES[check.match](text, check.expected) : truthOf(text) === check.expected;
    return { verdict: passes ? 'pass' : 'fail', ...kept };
  } catch (error) {
    return { verdict: 'error', message: messageOf(error) };
  }
}

function readingIn(
  step: CallStep,
  { device, tool }: BoundCall,
  result: unknown,
): Pick<Finding, 'value' | 'status' | 'unit'> {
  const { field, check } = step;
  const about: JsonObject = isJsonObject(result) ? result : {};
  const main = device.instrument && tool.name === SEND_SCPI ? 'response' : 'value';
  const isInMain =
    Object.hasOwn(about, main) &&
    (field === undefined || (device.instrument && field !== main && typeof about[main] === 'object'));
  const picked = partOf(isInMain ? about[main] : result, field ?? '', 'field');
  const ownUnit = isJsonObject(about.units)
    ? about.units[field ?? '']
    : isInMain || device.instrument
      ? about.unit
      : undefined;
  const from =
    typeof ownUnit === 'string' && !field?.startsWith('x_') && field !== 'points' ? ownUnit : undefined;
  const unit = step.unit ?? from;
  const isNumberWanted = check ? check.of === 'number' : step.unit !== undefined;
  const value =
    typeof picked === 'string' && isNumberWanted ? (numberIn(picked.trim(), unit) ?? picked) : picked;
  if (value === null)
    return { value, unit, status: typeof about.status === 'string' ? about.status : 'not_a_number' };
  if (typeof value !== 'number') return { value, unit };
  const status = statusOf(value);
  if (status) return { value: null, unit, status };
  const factor = from && unit ? factorBetween(from, unit) : 1;
  if (factor === undefined)
    throw new Error(`The reading is in ${String(from)}, and the step says ${String(unit)}.`);
  return { value: factor === 1 ? value : rounded(value * factor), unit };
}

function shortened(value: unknown): unknown {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length <= KEPT_CHARACTERS ? value : recordedText(text, KEPT_CHARACTERS);
}
