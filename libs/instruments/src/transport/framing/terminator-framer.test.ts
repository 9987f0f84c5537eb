import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '#contracts/limits';
import { blockOf } from '../../../test/scripted-instrument.js';
import { ByteQueue } from '../stream/byte-queue.js';
import { TerminatorFramer } from './terminator-framer.js';

test('finds the same replies however the bytes are split', async () => {
  const block = fc
    .string({ unit: fc.constantFrom(...'\n\r#1";,>\0ÿ'), maxLength: 15 })
    .map((data) => blockOf(Buffer.from(data, 'latin1')).toString('latin1'));
  const value = fc.oneof(block, fc.constantFrom('-1.5E+3', '#HFF', '#B1', 'ON', '"a ""#15"", #0"', "'#12'"));
  const unit = fc
    .tuple(fc.constantFrom('', ':CURV '), fc.array(value, { minLength: 1, maxLength: 3 }))
    .map(([header, values]) => header + values.join(','));
  const reply = fc.array(unit, { maxLength: 3 }).map((units) => units.join(';'));
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  await fc.assert(
    fc.property(
      fc.array(reply),
      fc.constantFrom('\n', '\r\n', '\r', '\r\n>'),
      sizes,
      (replies, ending, cuts) => {
        const wire = new ByteQueue([Buffer.from(replies.map((text) => text + ending).join(''), 'latin1')]);
        const framer = new TerminatorFramer(ending);
        const found = [];
        for (let turn = 0; wire.length > 0; turn++) {
          const packet = new ByteQueue(wire.take(cuts[turn % cuts.length]));
          for (let whole; (whole = framer.next(packet));) found.push(whole.toString('latin1'));
        }
        expect(found).toEqual(replies);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test('counts text after a block towards the limit', () => {
  const length = LIMITS.instrumentReplyBytes - 11;
  const megabyte = Buffer.alloc(1024 * 1024);
  const data = new ByteQueue(Array.from({ length: Math.ceil(length / megabyte.length) }, () => megabyte));
  const framer = new TerminatorFramer('\n');
  expect(framer.next(new ByteQueue([Buffer.from(`#9${length}`), ...data.take(length)]))).toBeUndefined();
  expect(() => framer.next(new ByteQueue([Buffer.from(',1')]))).toThrow('longer than the limit');
});
