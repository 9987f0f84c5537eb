import { hash, X509Certificate } from 'node:crypto';

/** A certificate's SHA-256, in lower-case hex. */
export function fingerprintOf(pem: string): string {
  return hash('sha256', new X509Certificate(pem).raw);
}
