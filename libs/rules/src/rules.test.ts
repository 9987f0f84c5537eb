import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyRisks, revocation, unmatchedPatterns } from './overrides.js';
import { matchesPattern } from './patterns.js';
import { validatorFor } from './schemas.js';
import { publicToolName } from './tool-names.js';

const SEED = { seed: 1, numRuns: 2000 };
const from = (letters: string, maxLength = 8) => fc.string({ unit: fc.constantFrom(...letters), maxLength });

describe('patterns', () => {
  it('agree with the equivalent regular expression', async () => {
    await fc.assert(
      fc.property(from('abA*'), from('abB'), (pattern, name) => {
        expect(matchesPattern(pattern, name)).toBe(
          new RegExp(`^${pattern.replaceAll('*', '.*')}$`, 'i').test(name),
        );
      }),
      SEED,
    );
  });
});

describe('public tool names', () => {
  it('leave a plain name alone', () => {
    expect(publicToolName('keithley_2400', 'get_voltage')).toBe('keithley_2400__get_voltage');
  });

  it('are always valid, and never shared by two tools', async () => {
    const owners = new Map<string, string>();
    const name = fc.oneof(from('a_A.', 4), fc.string({ unit: 'binary', maxLength: 70 }), from('ab', 70));
    await fc.assert(
      fc.property(name, name, (kind, tool) => {
        const listed = publicToolName(kind, tool);
        const owner = JSON.stringify([kind, tool]);
        expect(listed).toMatch(/^[a-z][a-z0-9_]{0,49}$/);
        expect(owners.get(listed) ?? owner).toBe(owner);
        owners.set(listed, owner);
      }),
      SEED,
    );
  });
});

describe('overrides', () => {
  const tools = [
    ['flash_read', 'write'],
    ['flash_erase', 'dangerous'],
    ['setLevel', 'write'],
  ].map(([name, risk]) => ({ name, risk }));
  const device: any = { kind: 'board', permissions: { bindings: true, script: false }, tools };
  const risks = (given: any) => applyRisks(device, given).tools.map(({ risk }) => risk);

  it('take away tools by any of their names, and never add a permission', () => {
    const revoked = (deny: string[], adminDeny?: string[]) =>
      tools.map(({ name }) => Boolean(revocation({ ...device, deny }, name, adminDeny)));
    expect(revoked(['board__flash_e*', 'script'], ['setlevel'])).toEqual([false, true, true]);
    expect(revoked([], ['Bindings'])).toEqual([true, true, true]);
    expect(revocation({ ...device, deny: [], permissions: { bindings: false } }, 'flash_read')).toMatch(
      /manifest/,
    );
  });

  it('lower a dangerous tool only by its own name', () => {
    expect(risks({ 'flash_*': 'read-only' })).toEqual(['read-only', 'dangerous', 'write']);
    expect(risks({ '*': 'dangerous', flash_erase: 'write' })).toEqual(['dangerous', 'write', 'dangerous']);
    expect(risks({ '*': 'dangerous', '*_read': 'read-only' })[0]).toBe('dangerous');
  });

  it('notice a misspelt pattern', () => {
    expect(unmatchedPatterns(device, ['script', 'flash_*', 'flsh_erase'])).toEqual(['flsh_erase']);
  });
});

describe('schemas', () => {
  it('match a hostile pattern in linear time', () => {
    expect(validatorFor({ type: 'string', pattern: '^(a+)+$' })(`${'a'.repeat(5000)}!`)).toMatch(
      /must match pattern/,
    );
  });

  it('cannot switch validation off', () => {
    expect(validatorFor({ $async: true, type: 'number' })('text')).toMatch(/must be number/);
  });

  it('may name an older draft, and share an $id', () => {
    const base = { $schema: 'http://json-schema.org/draft-07/schema#', $id: 'same' };
    expect([validatorFor({ ...base, maximum: 5 })(6), validatorFor({ ...base, maximum: 7 })(6)]).toEqual([
      'The value must be <= 5',
      undefined,
    ]);
  });

  it.each([
    [{ type: 'numbr' }],
    [{ $ref: 'https://example.com/schema' }],
    [{ description: 'x'.repeat(70_000) }],
  ])('refuse an unusable one', (schema) => {
    expect(() => validatorFor(schema)).toThrow(/schema cannot be used/);
  });
});
