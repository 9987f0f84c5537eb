import { hash, randomBytes } from 'node:crypto';

/** Only the hash is stored. The secret has 256 random bits, so a fast hash is enough. */
export function newSecret(prefix: string): { secret: string; hash: string } {
  const secret = prefix + randomBytes(32).toString('base64url');
  return { secret, hash: hashOf(secret) };
}

export function hashOf(secret: string): string {
  return hash('sha256', secret, 'base64url');
}
