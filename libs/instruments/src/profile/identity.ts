import { compiledPattern } from './pattern.js';
import type { Profile } from './profile.js';

/** Whether any of the profile's patterns is found in the reply to its identity query, in any case. */
export function matchesIdentity(profile: Profile, reply: string): boolean {
  return profile.identity.patterns.some((pattern) => compiledPattern(`(?i)${pattern}`).test(reply.trim()));
}
