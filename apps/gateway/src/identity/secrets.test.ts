import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { newSecret } from './secrets.ts';
import { withoutSecrets } from '../audit/without-secrets.ts';

const JWT = `eyJ${'a'.repeat(20)}.eyJ${'b'.repeat(40)}.${'c'.repeat(86)}`;
const around = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\n', '\\', '\b', '\x1e', 'x', '_'));

it('takes a secret out of JSON text wherever it stands, and leaves JSON', async () => {
  const secrets = [newSecret('token').secret, newSecret('session').secret, JWT];
  await fc.assert(
    fc.property(around, fc.constantFrom(...secrets), around, fc.boolean(), (before, secret, after, whole) => {
      // Without its first letter, an escape before it can make the text look whole.
      const text = withoutSecrets(JSON.stringify({ text: before + secret.slice(whole ? 0 : 1) + after }));
      expect(JSON.parse(text).text).toBeTypeOf('string');
      if (whole) expect(text).not.toContain(secret.slice(-30));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it.each(['bg_subtraction_reference_frame_2027-01-03_channel_a_20270103.bin', `C:\bg_${'a'.repeat(60)}`])(
  'leaves %j alone',
  (name) => {
    expect(JSON.parse(withoutSecrets(JSON.stringify(name)))).toBe(name);
  },
);
