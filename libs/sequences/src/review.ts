import { SEND_SCPI } from '#contracts/instruments';
import { isJsonObject, propertiesOf } from '#contracts/json';
import { riskOfCall, switchingOf } from '#rules/call-risk';
import type { BoundCall, BoundStep } from './bind.js';
import { judgeNumber, MATCHES, type Check, type NumericCheck } from './checks.js';
import type { Remark, Sequence } from './sequence.js';
import { factorBetween } from './units.js';

export const NOTE_KINDS = [
  'dangerous',
  'raw_scpi',
  'output_left_on',
  'no_settling',
  'cannot_fail',
  'unit_on_trust',
] as const;
export type Note = Remark & { kind: (typeof NOTE_KINDS)[number] };

/** Beyond any reading: SCPI has larger numbers only for an overload. */
const BEYOND_ANY_READING = 1e30;

/** What a person should look at before approving. A step that is repeated is noted once. */
export function reviewNotes(sequence: Sequence, steps: BoundStep[]): Note[] {
  const notes = new Map<string, Note>();
  const note = (kind: Note['kind'], { path, name, series }: BoundStep, text: string): void => {
    const key = `${kind} ${path.join()}`;
    if (!notes.has(key))
      notes.set(key, { kind, line: sequence.lineOf(path), step: series?.name ?? name, text });
  };
  const live = new Map<string, BoundStep>();
  const fitsAnyText = new Map<string, boolean>();
  let unsettled: BoundStep | undefined;
  for (const step of steps) {
    const { call } = step;
    if (!call) {
      if (step.type !== 'wait' || step.durationMs > 0) unsettled = undefined;
      continue;
    }
    const { device, tool, args } = call;
    const switching = switchingOf(tool, args);
    const danger = dangerOf(call);
    const isRaw = device.instrument !== undefined && tool.name === SEND_SCPI;
    const ifAborted = step.cleanup && danger ? ' After an abort, a dangerous cleanup step is skipped.' : '';
    if (isRaw)
      note(
        'raw_scpi',
        step,
        `It sends raw SCPI, which no range of a profile checks.${ifAborted} It is: ${String(args.scpi_command)}`,
      );
    else if (danger) note('dangerous', step, `${danger}${ifAborted}`);
    if ('unit' in step && step.unit && (isRaw || (tool.reading && !tool.reading.unit && !step.field)))
      note(
        'unit_on_trust',
        step,
        `The reading has no unit of its own, so it is taken to be in ${step.unit}, and is not converted.`,
      );
    if (step.type !== 'action' && unsettled)
      note(
        'no_settling',
        step,
        `It reads right after "${unsettled.name}", with no wait for the board to settle.`,
      );
    const vacuity = 'check' in step && step.check && vacuityOf(step.check, call, fitsAnyText, step.unit);
    if (vacuity) note('cannot_fail', step, vacuity);
    const output = `${device.name}${typeof args.channel === 'number' || typeof args.channel === 'string' ? ` channel ${args.channel}` : ''}`;
    if (switching === 'on') live.set(output, step);
    if (switching === 'off')
      for (const key of live.keys()) if (key === output || key.startsWith(`${output} `)) live.delete(key);
    const isLive = live.keys().some((key) => key.split(' ')[0] === device.name);
    unsettled = step.type !== 'action' ? undefined : isLive && tool.risk !== 'read-only' ? step : unsettled;
  }
  for (const [output, step] of live)
    note(
      'output_left_on',
      step,
      `It switches ${output} on, and no later step switches it off. It stays on until the hold ends.`,
    );
  const judges = steps.some(
    (step) => ('check' in step && step.check) || (step.type === 'prompt' && step.judges),
  );
  if (!judges)
    notes.set('', { kind: 'cannot_fail', line: 1, text: 'No step checks anything, so every board passes.' });
  return [...notes.values()].sort((a, b) => a.line - b.line);
}

function dangerOf({ device, tool, args }: BoundCall): string | undefined {
  const switching = switchingOf(tool, args);
  if (riskOfCall(tool, args) === 'dangerous')
    return `${tool.name} on ${device.name} is dangerous${switching === 'on' ? ': it switches an output on' : ''}.`;
  return tool.dangerousAtTimes && switching !== 'off'
    ? `${tool.name} on ${device.name} is dangerous when ${tool.dangerousAtTimes}.`
    : undefined;
}

function vacuityOf(
  check: Check,
  call: BoundCall,
  fitsAnyText: Map<string, boolean>,
  unit?: string,
): string | undefined {
  if (check.of === 'truth') return undefined;
  if (check.of === 'text') {
    // Once for each: a repeat may have one large pattern thousands of times.
    const key = `${check.match} ${check.expected}`;
    if (!fitsAnyText.has(key))
      fitsAnyText.set(
        key,
        ['', 'x', '0'].every((text) => MATCHES[check.match](text, check.expected)),
      );
    return fitsAnyText.get(key) ? 'Any text fits it.' : undefined;
  }
  if (check.comparison === 'LOG') return 'It records the value and compares it with nothing.';
  if (check.comparison === 'NE') return 'A measured value is hardly ever exactly that one.';
  if (passesAll(check, -BEYOND_ANY_READING, BEYOND_ANY_READING)) return 'Every number is within its limits.';
  const range = sourcedRange(call, unit);
  return range && passesAll(check, ...range)
    ? `Its limits take in all that ${call.device.name} can be set to, ${range.join(' to ')}.`
    : undefined;
}

function passesAll(check: NumericCheck, least: number, most: number): boolean {
  const { low = least, high = most } = check;
  const turns = [least, most, low, high, (low + high) / 2].filter((value) => value >= least && value <= most);
  return turns.every((value) => judgeNumber(check, value).verdict === 'pass');
}

/** What a source that measures its own output can be set to, in the step's unit. */
function sourcedRange(
  { device, tool }: BoundCall,
  unit = tool.reading?.unit ?? '',
): [number, number] | undefined {
  if (!device.tools.some(({ switches }) => switches)) return undefined;
  const ends = device.tools
    .flatMap(({ inputSchema, sweep }) => (sweep ? propertiesOf(inputSchema)[sweep.argument] : []))
    .filter(isJsonObject)
    .flatMap(({ 'x-unit': own, minimum, maximum }) => {
      const factor = typeof own === 'string' ? factorBetween(own, unit) : undefined;
      return factor === undefined ? [] : [Number(minimum) * factor, Number(maximum) * factor];
    });
  return ends.length > 0 && ends.every(Number.isFinite) ? [Math.min(...ends), Math.max(...ends)] : undefined;
}
