import { expect, it } from 'vitest';
import { caughtUp, NO_SAMPLES, SAMPLES_KEPT, type ReadText } from './samples.js';

const valueAt = (at: number) => (at % 7 === 3 ? null : at / 10);

function rows(count: number): ReadText {
  const all = Array.from(
    { length: count },
    (_, at) => `${JSON.stringify({ value: valueAt(at), timestamp_ms: at })}\n`,
  ).join('');
  return (offset) => {
    expect(offset).toBeLessThan(all.length);
    const end = offset + 12_000;
    return Promise.resolve({
      text: all.slice(offset, end),
      total: all.length,
      next_offset: end < all.length ? end : undefined,
    });
  };
}

it('has each of the newest rows once, with its gaps, however the artifact grows', async () => {
  let samples = NO_SAMPLES;
  for (const count of [1, 1, 5, 900, 900, 2500, 50_000, 50_001]) {
    samples = await caughtUp(samples, rows(count));
    const all = Array.from({ length: count }, (_, at) => ({ at, value: valueAt(at) }));
    expect(samples.kept).toEqual(all.slice(-SAMPLES_KEPT));
  }
});
