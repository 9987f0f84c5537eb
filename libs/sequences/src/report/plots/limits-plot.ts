import { COMPARISONS, type Comparison } from '../../checks.js';
import type { StepRecord } from '../../record.js';
import { worstOf, worstSteps } from '../content/severity.js';
import { markOf, nameText, numberOf, readingText } from '../content/step-text.js';
import { COLOURS, TONES } from '../palette.js';
import { DRAWING_WIDTH, label, line, marker, MARKER_KEY, point, shortened, type Drawing } from './drawing.js';

const MOST_ROWS = 16;
const ROW_HEIGHT = 27;
const TRACK = { left: 225, width: 340 };

type Shapes = Pick<Drawing, 'paths' | 'labels'>;

export function isPlacedByLimits({ limits, verdict }: StepRecord): boolean {
  return (verdict === 'pass' || verdict === 'fail') && (limits?.low ?? limits?.high) !== undefined;
}

/** A row for each check, on a scale of its own. A check comes with all its repeats. */
export function limitsPlot(checks: StepRecord[][]): Drawing {
  const shown = worstSteps(checks.map(worstOf), MOST_ROWS);
  const rows = shown.map((step, place) => rowOf(step, (place + 0.7) * ROW_HEIGHT));
  return {
    title: 'Checks against their limits',
    caption: [
      `The shaded stretch passes. ${MARKER_KEY} An arrow marks a value beyond the scale.`,
      checks.some((repeats) => repeats.length > 1) ? ' A repeated check shows its worst repeat.' : '',
      shown.length < checks.length
        ? ` Only the worst ${shown.length} of ${checks.length} checks are shown.`
        : '',
    ].join(''),
    height: shown.length * ROW_HEIGHT + 4,
    paths: rows.flatMap(({ paths }) => paths),
    labels: rows.flatMap(({ labels }) => labels),
  };
}

function rowOf(step: StepRecord, y: number): Shapes {
  const { text, tone } = markOf(step);
  const { paths, labels } = trackOf(step, y);
  return {
    paths,
    labels: [
      label(shortened(`#${step.index} ${nameText(step)}`, 42), 3, y + 3, 'start', COLOURS.ink),
      ...labels,
      label(shortened(readingText(step), 26), DRAWING_WIDTH - 80, y + 3, 'end', COLOURS.ink),
      label(text, DRAWING_WIDTH - 72, y + 3, 'start', TONES[tone].ink),
    ],
  };
}

function trackOf(step: StepRecord, y: number): Shapes {
  const { low = NaN, high = NaN, comparison = '' } = step.limits ?? {};
  const limits = [...new Set([low, high])].filter((limit) => !Number.isNaN(limit));
  const [least, most] = [Math.min(...limits), Math.max(...limits)];
  const value = numberOf(step);
  // Two limits stand at the quarters of the track, and a single one in its middle.
  const reach =
    most / 2 - least / 2 || Math.max(Math.abs(least) / 2, Math.abs((value ?? least) - least) * 1.25) || 1;
  const [from, until] = [least - reach, most + reach];
  const xOf = (at: number): number =>
    TRACK.left + TRACK.width * Math.min(1, Math.max(0, (at - from) / (until - from) || 0));
  const paths = [line(xOf(from), y, xOf(until), y, COLOURS.rule)];
  const labels = limits.map((limit) => label(String(limit), xOf(limit), y - 7, 'middle'));
  const holds = Object.hasOwn(COMPARISONS, comparison)
    ? COMPARISONS[comparison as Comparison].holds
    : undefined;
  for (const [start, end] of [
    [from, least],
    [least, most],
    [most, until],
  ] as const)
    if (holds?.((start + end) / 2, low, high))
      paths.push({
        d: `M${point(xOf(start), y - 4)}L${point(xOf(end), y - 4)}v8L${point(xOf(start), y + 4)}z`,
        colour: COLOURS.allowed,
        style: 'fill',
      });
  for (const limit of limits) paths.push(line(xOf(limit), y - 5, xOf(limit), y + 5, COLOURS.ink));
  if (value === undefined) return { paths, labels };
  paths.push(marker(step, xOf(value), y));
  if (value < from) labels.push(label('←', xOf(from) - 6, y + 3, 'end', COLOURS.ink));
  if (value > until) labels.push(label('→', xOf(until) + 6, y + 3, 'start', COLOURS.ink));
  return { paths, labels };
}
