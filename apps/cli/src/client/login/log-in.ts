import { hostname } from 'node:os';
import { BenchgateError } from '#contracts/errors';
import { api, gatewayUrl, loginHere, signedIn } from '../api.js';
import { askPassword } from '../prompts.js';
import { storeLogin, useLogin } from '../stored-login.js';
import { tokenFromBrowser } from './browser-login.js';
import { caToTrust } from './trust-gateway.js';

export interface LoginFlags {
  fingerprint?: string;
  password?: string;
  admin?: true;
  token?: true;
  launch: boolean;
}

export async function logIn(
  typed: string | undefined,
  flags: LoginFlags,
): Promise<{ url: string; user: string }> {
  const address = typed ?? gatewayUrl();
  const url = URL.parse(/^https?:\/\//i.test(address) ? address : `https://${address}`)?.origin;
  if (!url)
    throw new BenchgateError(
      'invalid_arguments',
      `"${address}" is no address such as https://lab.example.com:3737.`,
    );
  process.env.BENCHGATE_URL = url;
  // A file that is damaged is what logging in again mends.
  const before = await Promise.try(loginHere).catch(() => undefined);
  const ca = await caToTrust(url, flags.fingerprint, before?.ca);
  useLogin({ url, ca, token: '' });
  const token = await obtainToken(url, flags);
  const { user } = await api<{ user: string }>('GET', '/me', {}, { token });
  storeLogin({ url, ca, token });
  return { url, user };
}

async function obtainToken(
  url: string,
  { password: user, admin, token, launch }: LoginFlags,
): Promise<string> {
  if (token) return (await askPassword('Token:')).trim();
  if (user === undefined) return tokenFromBrowser(url, { launch });
  const password = await askPassword(`Password for ${user}:`);
  const request = { name: `command line on ${hostname()}`.slice(0, 100), admin };
  return (
    await signedIn('/session', { user, password }, () => api<{ token: string }>('POST', '/tokens', request))
  ).token;
}
