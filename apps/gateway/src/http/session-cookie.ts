import { stringifySetCookie } from 'cookie';
import type { Addresses } from '../addresses.js';
import type { Session } from '../identity/sign-ins.js';

export const API_ROOT = '/api/v1';
export const SESSION_COOKIE = 'benchgate_session';

export function sessionCookie({ secret, expiresAt }: Session, { isSecure }: Addresses): string {
  return stringifySetCookie({
    name: SESSION_COOKIE,
    value: secret,
    expires: expiresAt,
    path: API_ROOT,
    httpOnly: true,
    sameSite: 'strict',
    secure: isSecure,
  });
}
