import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';

const compiled = new LRUCache<string, RE2JS>({
  max: 10_000,
  memoMethod: (pattern) => RE2JS.compile(RE2JS.translateRegExp(pattern)),
});

/** A profile's regular expression, in a form that matches in linear time. Throws for one that has none. */
export function compiledPattern(pattern: string): RE2JS {
  return compiled.memo(pattern);
}
