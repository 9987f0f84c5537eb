import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { recordedText } from './recorded-text.js';

it('gives text that Postgres can store, within the limit, and changes nothing a second time', async () => {
  const unit = fc.constantFrom('a', '\0', '\ud800', '\udc00', '😀');
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 30 }), (text) => {
      const recorded = recordedText(text, 20);
      expect([recorded.isWellFormed(), recorded.includes('\0'), recorded.length <= 20]).toEqual([
        true,
        false,
        true,
      ]);
      expect(recordedText(recorded, 20)).toBe(recorded);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
