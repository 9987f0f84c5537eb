import { isJsonObject, type JsonObject } from '#contracts/json';
import { Flaw } from '#rules/flaw';
import { snakeCase } from './scalars.js';

/** Other words that people use for a key whose loss would make a profile less safe than it reads. */
const OTHER_WORDS: Record<string, RegExp> = {
  max: /^max|_max|^(upper|high|range$|limits?$|bounds$)/,
  min: /^min|_min|^low/,
  is_dangerous: /danger|destructive/,
  requires_sweep: /^(req|need|must).*sweep|sweep_(req|only)/,
  enabled: /^disabled?$/,
  options: /^(choices|values|enum|allowed(_values)?)$/,
  params: /^arg(ument)?s$/,
  args: /^(param(eter)?s|arguments)$/,
};

/**
 * A mapping with its known keys in their plain spelling, and without the other keys and empty values.
 * A key that seems to mean one of `guarded` is a flaw, since ignoring it would drop a safeguard.
 */
export function withPlainKeys(mapping: unknown, known: ReadonlySet<string>, guarded: string[]): JsonObject {
  if (!isJsonObject(mapping)) throw new Flaw([], 'it must be a mapping of keys to values');
  const plain: JsonObject = {};
  for (const [written, value] of Object.entries(mapping)) {
    const key = known.has(written) ? written : snakeCase(written);
    if (known.has(key)) {
      if (key in plain) throw new Flaw([written], `"${key}" is there twice, in different spellings`);
      if (value !== null) plain[key] = value;
      continue;
    }
    const meant = keyMeant(key, guarded);
    if (meant === undefined) continue;
    throw new Flaw(
      [written],
      known.has(meant)
        ? `unknown key; write "${meant}"`
        : `"${meant}" has no effect here; check the indentation`,
    );
  }
  return plain;
}

export function keyMeant(key: string, guarded: string[]): string | undefined {
  return guarded.find(
    (meant) => OTHER_WORDS[meant]?.test(key) || isWithin(meant.length > 7 ? 2 : 1, key, meant),
  );
}

/** Whether so many letters added, dropped, changed or swapped turn one word into the other. */
function isWithin(slips: number, a: string, b: string): boolean {
  if (a === b) return true;
  if (slips === 0 || Math.abs(a.length - b.length) > slips) return false;
  if (a[0] === b[0]) return isWithin(slips, a.slice(1), b.slice(1));
  return (
    isWithin(slips - 1, a.slice(1), b) ||
    isWithin(slips - 1, a, b.slice(1)) ||
    isWithin(slips - 1, a.slice(1), b.slice(1)) ||
    (a[0] === b[1] && a[1] === b[0] && isWithin(slips - 1, a.slice(2), b.slice(2)))
  );
}
