import { extent, greatest, least, ticks } from 'd3-array';
import { rounded } from '../../checks.js';
import { isNotable, type StepRecord } from '../../record.js';
import { worstOf } from '../content/severity.js';
import { numberOf, repeatNumberOf } from '../content/step-text.js';
import { COLOURS, TONES } from '../palette.js';
import {
  DRAWING_WIDTH,
  label,
  line,
  marker,
  MARKER_KEY,
  point,
  shortened,
  type Drawing,
  type Path,
} from './drawing.js';

const AREA = { left: 84, right: DRAWING_WIDTH - 24, top: 18, bottom: 160 };
const MOST_POINTS = 400;
const KEPT_PER_STRETCH = 4;
/** With more points than this, only the notable ones have a marker. */
const MOST_DOTS = 60;
const MOST_NAMED_TICKS = 8;

interface Sample {
  step: StepRecord;
  x: number;
  y: number | undefined;
  /** How often the trace is broken up to here, so that thinning cannot close a gap. */
  gaps: number;
}

/** The repeats of one step, joined in the order in which they ran. */
export function seriesPlot(steps: StepRecord[]): Drawing {
  const isNumeric = steps.every((step) => repeatNumberOf(step) !== undefined);
  let gaps = 0;
  const all = steps.map((step, place): Sample => {
    const y = numberOf(step);
    if (y === undefined || startsOver(steps, place)) gaps++;
    return { step, x: isNumeric ? Number(repeatNumberOf(step)) : place, y, gaps };
  });
  const samples = thinned(all);
  const xAxis = axis(
    all.map(({ x }) => x),
    AREA.left,
    AREA.right,
    0.02,
  );
  const yAxis = axis(
    all.flatMap(({ y, step }) => [y, step.limits?.low, step.limits?.high]),
    AREA.bottom,
    AREA.top,
    0.1,
  );
  const xTicks = isNumeric
    ? xAxis.ticks
    : all
        .filter((_, place) => place % Math.ceil(all.length / MOST_NAMED_TICKS) === 0)
        .map(({ x, step }) => ({ at: xAxis.place(x), text: shortened(step.series?.x ?? '', 14) }));
  const through = (yOf: (sample: Sample) => number | undefined, isBrokenAtGaps: boolean): string =>
    samples
      .map((sample, place) => {
        const [y, before] = [yOf(sample), samples[place - 1]];
        if (y === undefined) return '';
        const isJoined =
          before && yOf(before) !== undefined && !(isBrokenAtGaps && before.gaps < sample.gaps);
        return `${isJoined ? 'L' : 'M'}${point(xAxis.place(sample.x), yAxis.place(y))}`;
      })
      .join('');
  const traces: Path[] = [
    { d: through(({ step }) => step.limits?.low, false), colour: COLOURS.ink, style: 'dashed' },
    { d: through(({ step }) => step.limits?.high, false), colour: COLOURS.ink, style: 'dashed' },
    { d: through(({ y }) => y, true), colour: COLOURS.trace, style: 'line' },
  ];
  const unread = samples.filter(({ y, step }) => y === undefined && step.verdict !== 'skipped');
  const { series, unit } = steps.find((step) => numberOf(step) !== undefined) ?? {};
  return {
    title: `${series?.name ?? ''}${unit ? ` (${unit})` : ''}`,
    caption: [
      MARKER_KEY,
      traces.some(({ d, style }) => d && style === 'dashed') ? ' Dashed lines are limits.' : '',
      unread.length ? ' ▼ marks a repeat that gave no number, such as an overload.' : '',
      samples.length < all.length
        ? ` Only ${samples.length} of ${all.length} points are drawn, with the extremes kept.`
        : '',
    ].join(''),
    height: AREA.bottom + 28,
    paths: [
      ...yAxis.ticks.map(({ at }) => line(AREA.left, at, AREA.right, at, COLOURS.rule)),
      ...xTicks.map(({ at }) => line(at, AREA.top, at, AREA.bottom, COLOURS.rule)),
      line(AREA.left, AREA.bottom, AREA.right, AREA.bottom, COLOURS.faint),
      ...traces.filter(({ d }) => d),
      ...samples.flatMap(({ step, x, y, gaps }, place) => {
        // A point between two gaps has no line to show it.
        const isAlone = [samples[place - 1], samples[place + 1]].every(
          (next) => next?.y === undefined || next.gaps !== gaps,
        );
        const isMarked = y !== undefined && (samples.length <= MOST_DOTS || isNotable(step) || isAlone);
        return isMarked ? [marker(step, xAxis.place(x), yAxis.place(y))] : [];
      }),
    ],
    labels: [
      ...yAxis.ticks.map(({ at, text }) => label(text, AREA.left - 5, at + 3, 'end')),
      ...xTicks.map(({ at, text }) => label(text, at, AREA.bottom + 11, 'middle')),
      ...unread.map(({ x }) => label('▼', xAxis.place(x), AREA.top - 4, 'middle', TONES.bad.ink)),
      label(
        shortened(series?.variable ?? '', 60),
        (AREA.left + AREA.right) / 2,
        AREA.bottom + 24,
        'middle',
        COLOURS.ink,
      ),
    ],
  };
}

/** An outer repeat runs the same values again, and no line should lead back to the first. */
function startsOver(steps: StepRecord[], place: number): boolean {
  const [first, second, here, next] = [0, 1, place, place + 1].map((at) => steps[at]?.series?.x);
  return first !== second && here === first && next === second;
}

/** Of each stretch: the lowest, the highest, the worst, and one without a number. */
function thinned(all: Sample[]): Sample[] {
  if (all.length <= MOST_POINTS) return all;
  const length = Math.ceil((all.length * KEPT_PER_STRETCH) / MOST_POINTS);
  return [...Map.groupBy(all, (_, place) => Math.floor(place / length)).values()].flatMap((stretch) => {
    const read = stretch.filter(({ y }) => y !== undefined);
    const worst = read.length ? worstOf(read.map(({ step }) => step)) : undefined;
    const kept = [
      least(read, ({ y }) => y),
      greatest(read, ({ y }) => y),
      stretch.find(({ y }) => y === undefined),
    ];
    return stretch.filter((sample) => kept.includes(sample) || sample.step === worst);
  });
}

interface Axis {
  place: (value: number) => number;
  ticks: { at: number; text: string }[];
}

function axis(values: (number | undefined)[], start: number, end: number, padding: number): Axis {
  const [min = 0, max = 0] = extent(values, (value) => value);
  const pad = (max - min || Math.abs(max) || 1) * padding;
  const [from, until] = [min - pad, max + pad];
  const place = (value: number): number => start + (end - start) * ((value - from) / (until - from) || 0);
  const count = Math.abs(end - start) > 300 ? 10 : 5;
  return {
    place,
    ticks: ticks(from, until, count).map((tick) => ({ at: place(tick), text: String(rounded(tick)) })),
  };
}
