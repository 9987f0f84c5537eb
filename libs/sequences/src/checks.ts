import type { z } from 'zod';
import { compiledPattern } from '#instruments/profile/pattern';
import type { limitsSchema, StepRecord } from './record.js';

/** TestStand's codes. A one-sided one has its limit in `low`, but for LT and LE, which have it in `high`. */
export const COMPARISONS = {
  EQ: { holds: (x, low) => x === low, text: 'x = L' },
  NE: { holds: (x, low) => x !== low, text: 'x != L' },
  GT: { holds: (x, low) => x > low, text: 'x > L' },
  GE: { holds: (x, low) => x >= low, text: 'x >= L' },
  LT: { holds: (x, _, high) => x < high, text: 'x < H' },
  LE: { holds: (x, _, high) => x <= high, text: 'x <= H' },
  GELE: { holds: (x, low, high) => x >= low && x <= high, text: 'L <= x <= H' },
  GTLT: { holds: (x, low, high) => x > low && x < high, text: 'L < x < H' },
  GELT: { holds: (x, low, high) => x >= low && x < high, text: 'L <= x < H' },
  GTLE: { holds: (x, low, high) => x > low && x <= high, text: 'L < x <= H' },
  LTGT: { holds: (x, low, high) => x < low || x > high, text: 'x < L or x > H' },
  LEGE: { holds: (x, low, high) => x <= low || x >= high, text: 'x <= L or x >= H' },
  LEGT: { holds: (x, low, high) => x <= low || x > high, text: 'x <= L or x > H' },
  LTGE: { holds: (x, low, high) => x < low || x >= high, text: 'x < L or x >= H' },
  EQT: { holds: (x, low, high) => x >= low && x <= high, text: 'L <= x <= H' },
  LOG: { holds: () => true, text: 'any number' },
} satisfies Record<string, { holds: (x: number, low: number, high: number) => boolean; text: string }>;
export type Comparison = keyof typeof COMPARISONS;

export const MATCHES = {
  exact: (text, expected) => text === expected,
  ignore_case: (text, expected) => text.toLowerCase() === expected.toLowerCase(),
  contains: (text, expected) => text.includes(expected),
  regex: (text, expected) => compiledPattern(expected).test(text),
} satisfies Record<string, (text: string, expected: string) => boolean>;

export interface NumericCheck {
  of: 'number';
  comparison: Comparison;
  low?: number;
  high?: number;
  /** A pass with less margin than this is flagged. */
  closeWithin: number;
}

export type Check =
  | NumericCheck
  | { of: 'text'; match: keyof typeof MATCHES; expected: string }
  | { of: 'truth'; expected: boolean };

export type Judgement = Pick<StepRecord, 'verdict' | 'margin' | 'marginal'>;

/** As TestStand compares, so that 0.1 + 0.2 is 0.3. */
export function rounded(value: number): number {
  return Number(value.toPrecision(14));
}

/** Null, which stands for an overload or a not-a-number, passes no comparison. */
export function judgeNumber(
  { comparison, low, high, closeWithin }: NumericCheck,
  value: number | null,
): Judgement {
  if (value === null || !Number.isFinite(value)) return { verdict: 'fail' };
  if (comparison === 'LOG') return { verdict: 'done' };
  const x = rounded(value);
  const limits = [low, high].filter((limit) => limit !== undefined).map(rounded);
  const passes = COMPARISONS[comparison].holds(x, rounded(low ?? NaN), rounded(high ?? NaN));
  const verdict = passes ? 'pass' : 'fail';
  const [first = 0, second = 0] = limits;
  const span = Math.abs(second - first);
  if (span === 0 || comparison === 'EQ' || comparison === 'NE') return { verdict };
  const share = Number((Math.min(...limits.map((limit) => Math.abs(x - limit))) / span).toPrecision(6));
  return { verdict, margin: passes ? share : -share, marginal: (passes && share < closeWithin) || undefined };
}

export function limitsOf(check: Check): z.output<typeof limitsSchema> {
  if (check.of === 'truth')
    return { comparison: 'is', expected: String(check.expected), text: `is ${String(check.expected)}` };
  if (check.of === 'text')
    return {
      comparison: check.match,
      expected: check.expected,
      text: `${check.match} ${JSON.stringify(check.expected)}`,
    };
  const { comparison, low, high } = check;
  const text = COMPARISONS[comparison].text.replace(/[LH]/g, (side) => String(side === 'L' ? low : high));
  return { comparison, low, high, text };
}
