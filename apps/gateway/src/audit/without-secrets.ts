import { crc32 } from 'node:zlib';

const CHECKED = /(bg[sij]?_)([\w-]{43})([\da-f]{8})/g;
// Join tokens, webhooks' signing secrets, and JWTs.
const UNMISTAKABLE =
  /(bgj_)[\w-]{200,}|(whsec_)[\w+/]{43}=|(eyJ)[\w-]{10,500}\.eyJ[\w-]{10,20000}\.[\w-]{40,}/g;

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
    .replace(UNMISTAKABLE, '$1$2$3[secret]')
    .replace(CHECKED, (whole, prefix: string, randomPart: string, checksum: string) =>
      checksum === checksumOf(randomPart) ? `${prefix}[secret]` : whole,
    );
}
