// Tokens, sessions and invitations; join tokens; JWTs.
const SECRETS = /\bbg[a-z]?_[\w-]{43,}|\beyJ[\w-]{10,500}\.eyJ[\w-]{10,20000}\.[\w-]{40,}/g;

/** For a credential that someone has pasted where it does not belong. */
export function withoutSecrets(text: string): string {
  return text.replace(SECRETS, '[secret]');
}
