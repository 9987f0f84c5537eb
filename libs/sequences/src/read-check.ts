import { Flaw, within } from '#rules/flaw';
import { quantityIn, truthOf } from '#rules/typed-arguments';
import { COMPARISONS, MATCHES, rounded, type Check, type Comparison, type NumericCheck } from './checks.js';
import type { Keys } from './keys.js';
import type { Patterns } from './patterns.js';

const CODES = [...(Object.keys(COMPARISONS) as Comparison[]), 'NONE'] as const;
const SHARES: Record<string, number> = { '%': 1e-2, ppm: 1e-6 };

export function readNumericCheck(config: Keys, unit: string | undefined, closeWithin: number): NumericCheck {
  const [low, high] = [config.number('low_limit', unit), config.number('high_limit', unit)];
  const isAboutNominal = (config.any('nominal') ?? config.any('tolerance')) !== undefined;
  const usual = isAboutNominal ? 'EQT' : low === undefined ? 'LE' : high === undefined ? 'GE' : 'GELE';
  const code = config.oneOf('comparison', CODES) ?? usual;
  const comparison = code === 'NONE' ? 'LOG' : code;
  const check = { of: 'number', comparison, closeWithin } as const;
  if (comparison === 'LOG') return check;
  if (comparison === 'EQT' && (low ?? high) === undefined) return { ...check, ...aboutNominal(config, unit) };
  if (comparison === 'EQT' || isAboutNominal)
    throw new Flaw(
      ['comparison'],
      'give EQT with "nominal" and "tolerance", or another comparison with limits',
    );
  if (low === undefined && high === undefined)
    throw new Flaw([], 'it needs "low_limit" or "high_limit"; a step of type measure has none');
  if (comparison.length === 2) {
    // TestStand compares with the low limit even for LT, which people get wrong. One limit leaves no doubt.
    if (low !== undefined && high !== undefined)
      throw new Flaw(['comparison'], `${comparison} takes one limit, and there are two`);
    return { ...check, [comparison.startsWith('L') ? 'high' : 'low']: low ?? high };
  }
  if (low === undefined || high === undefined)
    throw new Flaw(['comparison'], `${comparison} needs "low_limit" and "high_limit"`);
  if (low > high) throw new Flaw(['low_limit'], `"low_limit" ${low} is above "high_limit" ${high}`);
  return { ...check, low, high };
}

function aboutNominal(config: Keys, unit = ''): { low: number; high: number } {
  const nominal = config.number('nominal', unit);
  if (nominal === undefined) throw new Flaw(['nominal'], '"nominal" is missing');
  const text = config.needed('tolerance').replace(/^(±|\+\/-)\s*/, '');
  const [, digits = '', share = ''] = /^(.*?)\s*(%|ppm)$/i.exec(text) ?? [];
  const distance = share
    ? Number(quantityIn(digits, '')) * Number(SHARES[share.toLowerCase()]) * Math.abs(nominal)
    : Number(quantityIn(text, unit));
  if (!(distance >= 0)) throw new Flaw(['tolerance'], '"tolerance" must be such as 0.1, 5% or 100 ppm');
  return { low: rounded(nominal - distance), high: rounded(nominal + distance) };
}

export function readTextCheck(config: Keys, patterns: Patterns): Check {
  const match = config.oneOf('match', Object.keys(MATCHES) as (keyof typeof MATCHES)[]) ?? 'exact';
  const expected = config.text('expected', 1000);
  if (expected === undefined) throw new Flaw(['expected'], '"expected" is missing');
  if (match === 'regex') within(['expected'], () => patterns.admit(expected));
  return { of: 'text', match, expected };
}

export function readTruthCheck(config: Keys): Check {
  const expected = truthOf(config.text('expected')?.trim() ?? 'true');
  if (expected === undefined) throw new Flaw(['expected'], '"expected" must be true or false');
  return { of: 'truth', expected };
}
