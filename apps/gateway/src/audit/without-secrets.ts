import { crc32 } from 'node:zlib';

const CHECKED = /(bg[sij]?_)([\w-]{43})([\da-f]{8})/g;
const JOIN_TOKENS_AND_JWTS = /(bgj_)[\w-]{200,}|(eyJ)[\w-]{10,500}\.eyJ[\w-]{10,20000}\.[\w-]{40,}/g;

/** What a secret ends in, so that a name that only looks like one is recorded as it is. */
export function checksumOf(randomPart: string): string {
  return crc32(randomPart).toString(16).padStart(8, '0');
}

/**
 * For a credential that someone has pasted where it does not belong. Its prefix stays, since in JSON text
 * the first letter could be the end of an escape.
 */
export function withoutSecrets(text: string): string {
  return text
    .replace(JOIN_TOKENS_AND_JWTS, '$1$2[secret]')
    .replace(CHECKED, (whole, prefix: string, randomPart: string, checksum: string) =>
      checksum === checksumOf(randomPart) ? `${prefix}[secret]` : whole,
    );
}
