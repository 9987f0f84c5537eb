import { BenchgateError } from '#contracts/errors';
import { matchesPattern } from '#rules/patterns';
import type { HistoryEntry, HistoryFilter } from '../audit/history-entry.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { coversBench } from '../identity/scope.js';

/** An admin reads everything, a user their own entries, and a token narrowed to some benches or tools only its own. */
export function narrowed(caller: Caller, { id, ...filter }: HistoryFilter & { id?: string }): HistoryFilter {
  const ids = id === undefined ? undefined : [id];
  if (hasAdminScope(caller)) return { ...filter, ids };
  const { user, credential } = caller;
  const token =
    credential.benches.includes('*') && credential.tools.includes('*') ? filter.token : credential.id;
  if ((filter.user ?? user.name) !== user.name || (filter.token ?? token) !== token) {
    throw new BenchgateError('forbidden', "Reading others' entries needs the admin scope.");
  }
  return { ...filter, ids, user: user.name, token };
}

/** A JWT has its token's id in the history, but may cover less. */
export function isWithinJwt(
  { credential }: Caller,
  { bench, device, tool }: Pick<HistoryEntry, 'bench' | 'device' | 'tool'>,
): boolean {
  if (!credential.boughtWith) return true;
  const names = device === null ? [tool] : [tool, tool.replace(/^.*?__/, '')];
  return (
    (bench === null || coversBench(credential, bench)) &&
    credential.tools.some((pattern) => names.some((name) => matchesPattern(pattern, name)))
  );
}
