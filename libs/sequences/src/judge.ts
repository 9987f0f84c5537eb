import { messageOf } from '#contracts/errors';
import { SEND_SCPI } from '#contracts/instruments';
import { isJsonObject, type JsonObject } from '#contracts/json';
import { recordedText } from '#contracts/recorded-text';
import { numberIn, STATUSES, statusOf } from '#instruments/codec/reply-values';
import { placeOf } from '#rules/json-path';
import { truthOf } from '#rules/typed-arguments';
import type { BoundCall } from './bind.js';
import { judgeNumber, MATCHES, rounded } from './checks.js';
import type { StepRecord } from './record.js';
import type { CallStep } from './sequence.js';
import { factorBetween } from './units.js';

const KEPT_CHARACTERS = 1000;
/** Keys that describe a reading, so neither its unit nor its status is theirs. */
const ABOUT_A_READING = ['unit', 'status', 'points', 'x_unit', 'x_name'];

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

/** A call that returned after its run had been ended may have read a bench that was going off, so only its value is kept. */
export function cutShort({ value, status, unit }: Finding, ending: Finding): Finding {
  return { value, status, unit, ...ending };
}

function readingIn(
  step: CallStep,
  call: BoundCall,
  result: unknown,
): Pick<Finding, 'value' | 'status' | 'unit'> {
  const { check } = step;
  const { picked, from, stated } = pick(step, call, result);
  const unit = step.unit ?? from;
  const isNumberWanted = check ? check.of === 'number' : step.unit !== undefined;
  const value =
    typeof picked === 'string' && isNumberWanted ? (numberIn(picked.trim(), from ?? unit) ?? picked) : picked;
  if (value === null) return { value, unit, status: stated ?? 'not_a_number' };
  const status =
    STATUSES.find((known) => known === stated?.toLowerCase()) ??
    (typeof value === 'number' ? statusOf(value) : undefined);
  if (status) return { value: typeof value === 'object' ? value : null, unit, status };
  if (typeof value !== 'number') return { value, unit };
  const factor = from && unit ? factorBetween(from, unit) : 1;
  if (factor === undefined)
    throw new Error(`The reading is in ${String(from)}, and the step says ${String(unit)}.`);
  return { value: factor === 1 ? value : rounded(value * factor), unit };
}

/** The part that a step reads, with the unit and the status that the mapping around it states. */
function pick(
  { field }: CallStep,
  { device: { instrument }, tool }: BoundCall,
  result: unknown,
): { picked: unknown; from?: string; stated?: string } {
  const whole: JsonObject = isJsonObject(result) ? result : {};
  const main = instrument && tool.name === SEND_SCPI ? 'response' : 'value';
  const isInMain =
    Object.hasOwn(whole, main) &&
    (!field || (instrument && field !== main && typeof whole[main] === 'object'));
  const start = isInMain
    ? { part: whole[main], holder: whole, key: main }
    : { part: result, holder: {}, key: '' };
  const { part: picked, holder, key } = placeOf(start, field ?? '', 'field');
  // An instrument states both at the top, and the status of a list is that of its first null.
  const { unit, x_unit, units, status } = instrument ? whole : holder;
  const isOwnStatus = picked === null || (!instrument && !ABOUT_A_READING.includes(key));
  const shared = key.startsWith('x_') ? x_unit : unit;
  const from =
    (isJsonObject(units) ? units[key] : undefined) ?? (ABOUT_A_READING.includes(key) ? undefined : shared);
  return {
    picked,
    from: typeof from === 'string' && from ? from : undefined,
    stated: typeof status === 'string' && isOwnStatus ? status : undefined,
  };
}

function shortened(value: unknown): unknown {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length <= KEPT_CHARACTERS ? value : recordedText(text, KEPT_CHARACTERS);
}
