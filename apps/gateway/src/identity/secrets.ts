import { hash, randomBytes } from 'node:crypto';
import { checksumOf } from '../audit/without-secrets.js';

const PREFIXES = { token: 'bg_', session: 'bgs_', invitation: 'bgi_', join: 'bgj_' };

/** Only the hash is stored. The secret has 256 random bits, so a fast hash is enough. */
export function newSecret(kind: keyof typeof PREFIXES): { secret: string; hash: string } {
  const randomPart = randomBytes(32).toString('base64url');
  const secret = PREFIXES[kind] + randomPart + checksumOf(randomPart);
  return { secret, hash: hashOf(secret) };
}

export function hashOf(secret: string): string {
  return hash('sha256', secret, 'base64url');
}
