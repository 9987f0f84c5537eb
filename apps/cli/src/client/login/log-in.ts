import { hostname } from 'node:os';
import { BenchgateError } from '#contracts/errors';
import { api, gatewayUrl, signedIn } from '../api.js';
import { tell } from '../output.js';
import { askPassword } from '../prompts.js';
import { storedLogin, storeLogin, useLogin } from '../stored-login.js';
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
  if (flags.admin && flags.password === undefined)
    throw new BenchgateError(
      'invalid_arguments',
      '--admin goes with --password. In the browser, tick "Admin scope".',
    );
  process.env.BENCHGATE_URL = url;
  // A file that is damaged is what logging in again mends.
  const before = await Promise.try(storedLogin).catch(() => undefined);
  const ca = await caToTrust(url, flags.fingerprint, before?.url === url ? before.ca : undefined);
  useLogin({ url, ca, token: '' });
  const token = await obtainToken(url, flags);
  const { user, tokenId } = await api<{ user: string; tokenId: string }>('GET', '/me', {}, { token });
  storeLogin({ url, ca, token, tokenId });
  // Revoking it would also disconnect the clients that it has connected.
  if (before?.tokenId && before.tokenId !== tokenId)
    tell(
      `Your earlier token at ${before.url} was not revoked. "benchgate token revoke ${before.tokenId} --sign-in NAME", or the Connect page, ends it, and those that it made.`,
    );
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
