import { z } from 'zod';
import { limitsSchema, RUN_VERDICTS, STEP_VERDICTS, type RunRecord, type StepRecord } from './record.js';

const number = z.number().optional();

export const comparisonSchema = z.object({
  runs: z.array(
    z.object({
      id: z.string(),
      serial_number: z.string(),
      version: z.number(),
      bench: z.string(),
      started_at: z.string(),
      verdict: z.enum([...RUN_VERDICTS, 'running']),
    }),
  ),
  boards: z
    .number()
    .describe('Serial numbers with a run that passed or failed. A run that broke says nothing of a board.'),
  first_pass_yield: number.describe('The share of those whose first such run passed.'),
  final_yield: number.describe('The share whose last did.'),
  steps: z.array(
    z.object({
      name: z.string(),
      unit: z.string().optional(),
      limits: limitsSchema.optional().describe('Those of the latest run.'),
      pass: z.number(),
      fail: z.number(),
      marginal: z.number(),
      yield: number,
      least_margin: number,
      min: number,
      mean: number,
      max: number,
      deviation: number,
      trend: number.describe('The change of the value from one run to the next, by least squares.'),
      values: z.array(z.number().nullable()).describe('One for each of `runs`.'),
      verdicts: z.array(z.enum(STEP_VERDICTS).nullable()),
    }),
  ),
});
export type Comparison = z.output<typeof comparisonSchema>;

/** Runs of one sequence side by side, oldest first. A step is the same across versions while its name and unit are. */
export class RunComparer {
  private readonly runs: Comparison['runs'] = [];
  private readonly columns = new Map<string, (Sample | undefined)[]>();

  add({ id, serial_number, sequence, bench, started_at, verdict, steps }: RunRecord): void {
    const seen = new Map<string, number>();
    for (const { type, name, series, unit, limits, value, verdict, margin, marginal } of steps) {
      if (type === 'action' || type === 'wait' || (type === 'prompt' && !limits)) continue;
      const shown = series && series.name === name ? `${name} (${series.variable} ${series.x})` : name;
      const occurrence = (seen.get(shown) ?? 0) + 1;
      seen.set(shown, occurrence);
      const key = `${shown} ${occurrence} ${unit ?? ''}`;
      const column = this.columns.get(key) ?? [];
      const sample = {
        name: occurrence > 1 ? `${shown} #${occurrence}` : shown,
        unit,
        limits,
        value,
        verdict,
        margin,
        marginal,
      };
      if (['pass', 'fail', 'done'].includes(verdict))
        this.columns.set(key, Object.assign(column, { [this.runs.length]: sample }));
    }
    this.runs.push({ id, serial_number, version: sequence.version, bench, started_at, verdict });
  }

  get comparison(): Comparison {
    const { runs } = this;
    const judged = runs.filter(({ verdict }) => verdict === 'pass' || verdict === 'fail');
    const boards = [...Map.groupBy(judged, ({ serial_number }) => serial_number).values()];
    const yieldAt = (place: number): number | undefined =>
      share(boards.filter((board) => board.at(place)?.verdict === 'pass').length, boards.length);
    const steps = [...this.columns.values()].map((column) =>
      summarise(runs.map((_, index) => column[index])),
    );
    return { runs, boards: boards.length, first_pass_yield: yieldAt(0), final_yield: yieldAt(-1), steps };
  }
}

type Sample = Pick<StepRecord, 'name' | 'unit' | 'limits' | 'value' | 'verdict' | 'margin' | 'marginal'>;

function summarise(column: (Sample | undefined)[]): Comparison['steps'][number] {
  const samples = column.filter((sample) => sample !== undefined);
  const { name = '', unit, limits } = samples.at(-1) ?? {};
  const count = (fits: (sample: Sample) => unknown): number => samples.filter(fits).length;
  const [pass, fail] = [
    count(({ verdict }) => verdict === 'pass'),
    count(({ verdict }) => verdict === 'fail'),
  ];
  const margins = samples.flatMap(({ margin }) => margin ?? []);
  const values = column.map((sample) => (typeof sample?.value === 'number' ? sample.value : null));
  return {
    name,
    unit,
    limits,
    pass,
    fail,
    marginal: count(({ marginal }) => marginal),
    yield: share(pass, pass + fail),
    least_margin: margins.length > 0 ? Math.min(...margins) : undefined,
    ...statisticsOf(values),
    values,
    verdicts: column.map((sample) => sample?.verdict ?? null),
  };
}

function statisticsOf(
  values: (number | null)[],
): Pick<Comparison['steps'][number], 'min' | 'mean' | 'max' | 'deviation' | 'trend'> {
  const points = values.flatMap((y, x) => (y === null ? [] : { x, y }));
  if (points.length === 0) return {};
  const sum = (term: (point: { x: number; y: number }) => number): number =>
    points.reduce((total, point) => total + term(point), 0);
  const ys = points.map(({ y }) => y);
  const [middle, mean] = [sum(({ x }) => x) / points.length, sum(({ y }) => y) / points.length];
  const range = { min: Math.min(...ys), mean, max: Math.max(...ys) };
  if (points.length === 1) return range;
  const deviation = Math.sqrt(sum(({ y }) => (y - mean) ** 2) / (points.length - 1));
  return {
    ...range,
    deviation,
    trend: sum(({ x, y }) => (x - middle) * (y - mean)) / sum(({ x }) => (x - middle) ** 2),
  };
}

function share(part: number, whole: number): number | undefined {
  return whole > 0 ? part / whole : undefined;
}
