import { expect, test } from 'vitest';
import { COLOURS, TONES } from '../src/report/palette.js';
import type { Drawing } from '../src/report/plots/drawing.js';
import { plotsOf } from '../src/report/plots/plots.js';
import { check, RAIL, runOf, sweep } from './runs.js';

const plotted = (steps: Parameters<typeof runOf>[0]) => plotsOf(runOf(steps).steps);
const pointsOf = (d = '') =>
  [...d.matchAll(/([ML])(\S+) ([\d.]+)/g)].map(([, move, x, y]) => ({ move, x: Number(x), y: Number(y) }));
const traceOf = (drawing?: Drawing) =>
  pointsOf(drawing?.paths.find(({ colour, style }) => colour === COLOURS.trace && style === 'line')?.d);

test.each([
  ['GELE', 3.3, true],
  ['GELE', 3.45, false],
  ['LTGT', 3.3, false],
  ['LTGT', 3.45, true],
] as const)('%s shades what passes, so %d is in the shade: %s', (comparison, value, isShaded) => {
  const { paths = [] } = plotted([check('Rail', value, { ...RAIL, comparison })]).drawings[0] ?? {};
  const x = Number(pointsOf(paths.at(-1)?.d)[0]?.x);
  const bands = paths.filter(({ colour }) => colour === COLOURS.allowed).map(({ d }) => pointsOf(d));
  expect(bands.some(([start, end]) => Number(start?.x) < x && x < Number(end?.x))).toBe(isShaded);
});

test('an overload leaves a gap', () => {
  const [, series] = plotted(sweep('Rail', [3.3, 3.3, null, 3.3, 3.3])).drawings;
  expect(traceOf(series).map(({ move }) => move)).toEqual(['M', 'L', 'M', 'L']);
});

test('a sweep that starts over has a trace for each pass', () => {
  const pass = sweep('Rail', [3.3, 3.3, 3.3]);
  const [, series] = plotted([...pass, ...pass]).drawings;
  expect(traceOf(series).map(({ move }) => move)).toEqual(['M', 'L', 'L', 'M', 'L', 'L']);
});

test('repeats of one name in two units have a plot each', () => {
  const volts = sweep('Read', [3.3, 3.3]);
  const { drawings } = plotted([...volts, ...volts.map((step) => ({ ...step, unit: 'A' }))]);
  expect(drawings.slice(1).map(({ title }) => title)).toEqual(['Read (V)', 'Read (A)']);
});

test('a long sweep keeps its spikes, failures and gaps', () => {
  const odd: Record<number, number | null> = { 1234: 3.9, 2345: null, 3456: 3.21 };
  const values = Array.from({ length: 5000 }, (_, place) => (place in odd ? (odd[place] ?? null) : 3.3));
  const [, series] = plotted(sweep('Rail', values)).drawings;
  const trace = traceOf(series);
  expect(trace.length).toBeLessThanOrEqual(400);
  expect(new Set(trace.map(({ y }) => y)).size).toBe(3);
  expect(trace.filter(({ move }) => move === 'M')).toHaveLength(2);
  expect(series?.paths.filter(({ colour }) => colour === TONES.bad.ink)).toHaveLength(1);
  expect(series?.caption).toContain('of 5000 points');
});

test('of too many plots, the worst are kept and the rest are counted', () => {
  const { drawings, note } = plotted(
    Array.from({ length: 30 }, (_, place) => sweep(`Rail ${place}`, [3.3, place === 29 ? 9 : 3.3])).flat(),
  );
  expect(note).toContain('8 of 30');
  expect(drawings[0]?.caption).toContain('16 of 30');
  expect(drawings[0]?.labels.map(({ text }) => text)).toContain('9 V');
  expect(drawings[1]?.title).toBe('Rail 29 (V)');
});

test('flat sweeps, a limit of zero and repeats over words all have a place', () => {
  const { drawings } = plotted(
    ['left', 'right'].map((x) => ({
      ...check('Offset', 0, { comparison: 'EQ', low: 0 }),
      series: { name: 'Offset', variable: 'side', x },
    })),
  );
  expect(JSON.stringify(drawings)).not.toMatch(/NaN|Infinity|null/);
  expect(drawings[1]?.labels.map(({ text }) => text)).toEqual(expect.arrayContaining(['left', 'right']));
});
