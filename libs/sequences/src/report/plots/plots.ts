import type { StepRecord } from '../../record.js';
import { worstFirst, worstOf } from '../content/severity.js';
import { numberOf } from '../content/step-text.js';
import type { Drawing } from './drawing.js';
import { isPlacedByLimits, limitsPlot } from './limits-plot.js';
import { seriesPlot } from './series-plot.js';

const MOST_SERIES = 8;

export interface Plots {
  title: string;
  note?: string;
  drawings: Drawing[];
}

export function plotsOf(steps: StepRecord[]): Plots {
  const groups = [...Map.groupBy(steps, writtenStepOf).values()].flatMap(splitByUnit);
  const checks = groups.map((group) => group.filter(isPlacedByLimits)).filter((group) => group.length > 0);
  const series = groups.filter(
    (group) => group.length > 1 && group.some((step) => numberOf(step) !== undefined),
  );
  const shown = series
    .map((group) => ({ group, worst: worstOf(group) }))
    .sort((a, b) => worstFirst(a.worst, b.worst))
    .slice(0, MOST_SERIES);
  return {
    title: 'Plots',
    note:
      shown.length < series.length
        ? `Only the worst ${shown.length} of ${series.length} repeated steps are plotted.`
        : undefined,
    drawings: [
      ...(checks.length ? [limitsPlot(checks)] : []),
      ...shown.map(({ group }) => seriesPlot(group)),
    ],
  };
}

/** The same for all repeats of one step. */
function writtenStepOf({ series, index }: StepRecord): string | number {
  return series ? `${series.variable}\n${series.name}` : index;
}

/** Steps may share a name, or take their unit from the repeat, but volts and amperes cannot share an axis. */
function splitByUnit(repeats: StepRecord[]): StepRecord[][] {
  const firstUnit = repeats.find(({ unit }) => unit)?.unit;
  return [...Map.groupBy(repeats, ({ unit }) => unit ?? firstUnit).values()];
}
