import { rounded } from '../../checks.js';
import type { StepRecord } from '../../record.js';
import type { Tone } from '../palette.js';

export interface Mark {
  text: string;
  tone: Tone;
}

const MARKS: Record<StepRecord['verdict'] | 'marginal', Mark> = {
  pass: { text: '✓ Pass', tone: 'good' },
  marginal: { text: '◆ Marginal pass', tone: 'caution' },
  fail: { text: '✗ FAIL', tone: 'bad' },
  error: { text: '! ERROR', tone: 'broken' },
  aborted: { text: '■ ABORTED', tone: 'broken' },
  done: { text: 'Done', tone: 'neutral' },
  skipped: { text: 'Skipped', tone: 'neutral' },
};

export function markOf({ verdict, marginal }: StepRecord): Mark {
  return MARKS[marginal ? 'marginal' : verdict];
}

/** The step's number, unless it read something else, nothing, or an overload. */
export function numberOf({ value, status }: StepRecord): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) && !status ? value : undefined;
}

/** A number has every digit that was compared, so one just past a limit never reads as the limit. */
export function valueText({ value, status }: StepRecord): string {
  if (status) return status.replaceAll('_', ' ');
  if (value === undefined) return '';
  if (value === null) return 'not a number';
  if (typeof value === 'number') return String(Number.isInteger(value) ? value : rounded(value));
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function readingText(step: StepRecord): string {
  return step.unit && numberOf(step) !== undefined ? `${valueText(step)} ${step.unit}` : valueText(step);
}

export function limitsText({ limits, unit }: Pick<StepRecord, 'limits' | 'unit'>): string {
  if (!limits) return '';
  return unit ? `${limits.text} ${unit}` : limits.text;
}

export function marginText({ margin }: Pick<StepRecord, 'margin'>): string {
  return margin === undefined ? '' : `${Number((margin * 100).toPrecision(3))}%`;
}

export function nameText({ name, series, cleanup }: StepRecord): string {
  const repeat = series?.name === name ? ` (${series.variable} = ${series.x})` : '';
  return `${cleanup ? 'Cleanup: ' : ''}${name}${repeat}`;
}

/** What went over the wire, or for a device that has no wire to show, the call. */
export function sentText({ sent, command = '', arguments: args = {} }: StepRecord): string {
  return sent ?? (Object.keys(args).length ? `${command} ${JSON.stringify(args)}` : command);
}

/** The value that a step was repeated for, if it is a plain number. */
export function repeatNumberOf({ series }: StepRecord): number | undefined {
  const x = Number(series?.x);
  return Number.isFinite(x) && /^[-+.\de]+$/i.test(series?.x ?? '') ? x : undefined;
}

export function durationText(ms: number): string {
  if (ms < 1000) return `${Number(ms.toFixed(1))} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 120
    ? `${Number((ms / 1000).toFixed(2))} s`
    : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
