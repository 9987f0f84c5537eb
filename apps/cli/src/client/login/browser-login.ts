import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import open from 'open';
import * as oauth from 'openid-client';
import { BenchgateError, messageOf } from '#contracts/errors';
import { CLI_CLIENT, RESOURCE_METADATA_PATH } from '#contracts/oauth';
import { within } from '#contracts/within';
import { gatewayFetch } from '../gateway-fetch.js';
import { tell } from '../output.js';

const PATIENCE_MS = 10 * 60_000;

/** Has the user consent in a browser on this machine, and resolves with a token. */
export async function tokenFromBrowser(url: string, { launch }: { launch: boolean }): Promise<string> {
  const configuration = await discover(url);
  const checks = { expectedState: oauth.randomState(), pkceCodeVerifier: oauth.randomPKCECodeVerifier() };
  const returned = Promise.withResolvers<string>();
  const server = createServer(({ url: path = '' }, response) => {
    const isOurs = URL.parse(path, url)?.searchParams.get('state') === checks.expectedState;
    response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
    response.end(isOurs ? 'You can close this tab, and go back to the terminal.' : '');
    if (isOurs) returned.resolve(path);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const here = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { href } = oauth.buildAuthorizationUrl(configuration, {
    redirect_uri: here + CLI_CLIENT.redirectPath,
    state: checks.expectedState,
    code_challenge: await oauth.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
    code_challenge_method: 'S256',
  });
  tell(`Open this in a browser on this machine. Without one, use --password NAME or --token.\n${href}`);
  if (launch) await open(href).catch(() => undefined);
  try {
    const path = await within(PATIENCE_MS, returned.promise, () => {
      throw new Error('nobody answered');
    });
    return (await oauth.authorizationCodeGrant(configuration, new URL(path, here), checks)).access_token;
  } catch (error) {
    const why =
      error instanceof oauth.AuthorizationResponseError ? error.error_description : messageOf(error);
    throw new BenchgateError('unauthenticated', `You are not logged in: ${String(why)}`);
  } finally {
    server.close().unref();
    server.closeIdleConnections();
  }
}

/** The gateway may have been given by another of its names than the one that it signs with. */
async function discover(url: string): Promise<oauth.Configuration> {
  const fetch = gatewayFetch();
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- for a gateway on loopback, which the user has named
  const execute = url.startsWith('http:') ? [oauth.allowInsecureRequests] : [];
  try {
    const metadata = (await (await fetch(url + RESOURCE_METADATA_PATH)).json()) as {
      authorization_servers: [string];
    };
    const options = {
      algorithm: 'oauth2',
      execute,
      [oauth.customFetch]: fetch as oauth.CustomFetch,
    } as const;
    return await oauth.discovery(
      new URL(metadata.authorization_servers[0]),
      CLI_CLIENT.id,
      undefined,
      oauth.None(),
      options,
    );
  } catch (error) {
    throw new BenchgateError(
      'unavailable',
      `Cannot begin to sign in at ${url} (${messageOf(error)}). Is its --public-url right?`,
    );
  }
}
