import { hasAdminScope, isPerson, mayWrite, type Caller } from '../identity/caller.js';
import { coversOperation } from '../identity/scope.js';

const SIGN_IN =
  'it needs a person who has signed in, and no token will do. On the command line, add --sign-in YOUR_NAME';
const VOUCH =
  'a token made your invitation, so first an admin has to sign in and run "benchgate user vouch" for you';
const ADMIN = 'it needs an admin, with a token that has the admin scope';

const notPerson = (caller: Caller): string | undefined =>
  caller.credential.session ? (isPerson(caller) ? undefined : VOUCH) : SIGN_IN;
const notAdmin = (caller: Caller): string | undefined => (hasAdminScope(caller) ? undefined : ADMIN);

/** What a route or built-in tool can ask of its caller, each with the reason why a caller falls short. */
const SHORTFALLS = {
  public: () => undefined,
  user: () => undefined,
  writer: (caller: Caller) =>
    mayWrite(caller) ? undefined : 'it needs a right to write, which a viewer or a read-only token lacks',
  'signed-in': ({ credential }: Caller) => (credential.session ? undefined : SIGN_IN),
  person: notPerson,
  admin: notAdmin,
  'admin-person': (caller: Caller) => notAdmin(caller) ?? notPerson(caller),
} satisfies Record<string, (caller: Caller) => string | undefined>;

export type Permission = keyof typeof SHORTFALLS;

export interface Guarded {
  name: string;
  permission: Permission;
  /** Under /api/v1. A `:name` in the path is an input. `GET` marks it as read-only. */
  route: `${'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE'} /${string}`;
  /** Also an MCP tool, under the same name. */
  tool?: true;
  /** Open to a token however narrowed, because it reaches nothing that the token cannot. */
  basic?: true;
}

export function isReadOnly({ route }: Guarded): boolean {
  return route.startsWith('GET ');
}

/** Why the caller may not use one of the gateway's own operations, or nothing if they may. */
export function operationRefusal(caller: Caller, operation: Guarded): string | undefined {
  const { readOnly, tools } = caller.credential;
  const shortfall = SHORTFALLS[operation.permission](caller);
  if (shortfall) return shortfall;
  if (readOnly && !isReadOnly(operation) && !operation.basic) return 'this token is read-only';
  return coversOperation(caller.credential, operation)
    ? undefined
    : `this token covers only the tools ${tools.join(', ')}`;
}
