import type { Actor } from '../audit/audit-entry.js';
import type { Token, User } from '../storage/generated/client.js';

export interface Caller extends Actor {
  user: User;
  credential: Token;
}
