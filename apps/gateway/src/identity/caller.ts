import type { Actor } from '../audit/audit-entry.js';
import type { Token, User } from '../storage/generated/client.js';

/** A token, a session, or a JWT. A JWT has its token's id; one that was bought with it, also a narrower scope. */
export type Credential = Token & { boughtWith?: Token };

export interface Caller extends Actor {
  user: User;
  credential: Credential;
}

export function hasAdminScope({ user, credential }: Caller): boolean {
  return user.role === 'admin' && credential.admin;
}

/** Signed in, with a password that no token could have chosen. */
export function isPerson({ user, credential }: Caller): boolean {
  return credential.session && user.vouched;
}

export function mayWrite({ user, credential }: Caller): boolean {
  return user.role !== 'viewer' && !credential.readOnly;
}
