import { LIMITS } from '#contracts/limits';

/** Whether a parsed JSON value nests deeper than the limit. Recursion stops there, so any input is safe. */
export function nestsTooDeeply(value: unknown, allowed: number = LIMITS.nestingDepth): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return allowed === 0 || Object.values(value).some((inner) => nestsTooDeeply(inner, allowed - 1));
}
