import { BenchgateError } from '#contracts/errors';
import type { Caller } from '../identity/caller.js';

/** What a route, built-in tool or RPC asks of its caller. */
export type Permission = 'public' | 'user' | 'admin';

export function hasPermission({ user, credential }: Caller, permission: Permission): boolean {
  return permission !== 'admin' || (user.role === 'admin' && credential.admin);
}

export function assertPermission(caller: Caller, permission: Permission): void {
  if (hasPermission(caller, permission)) return;
  throw new BenchgateError('forbidden', "This needs an admin's token with the admin scope.");
}
