import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { CLIENT_CONFIGS } from '#contracts/client-configs';
import { BenchgateError, messageOf, toBenchgateError } from '#contracts/errors';
import { packagePath } from '#contracts/package-path';
import { VERSION } from '#contracts/version';
import { api, apiUrl, loginHere } from '../api.js';
import { tell } from '../output.js';
import { caFileOf } from '../stored-login.js';
import { gatewayTransport } from './stdio-bridge.js';

export interface Connected {
  configuration: string;
  tokenId?: string;
  /** How many the check found. */
  tools?: number;
}

/** The client gets a token of its own, without the admin scope, which can be revoked alone. */
export async function connectClient(name: string, { oauth, ...scope }: { oauth?: true }): Promise<Connected> {
  const config = new Map(Object.entries(CLIENT_CONFIGS)).get(name.toLowerCase());
  if (!config)
    throw new BenchgateError(
      'invalid_arguments',
      `Name one of these clients: ${Object.keys(CLIENT_CONFIGS).join(', ')}.`,
    );
  if (oauth && Object.keys(scope).length > 0)
    throw new BenchgateError('invalid_arguments', 'With --oauth, you narrow the access in the browser.');
  const caFile = await caFileToTrust({ anonymous: oauth });
  const request = { name: `${config.label} on ${hostname()}`.slice(0, 100), ...scope };
  const made = oauth
    ? undefined
    : await api<{ id: string; token: string; expiresAt: string }>('POST', '/tokens', request);
  const tools = made && (await countTools(made.token));
  const bridge = { command: process.execPath, args: [packagePath('dist/apps/cli/src/main.js'), 'stdio'] };
  if (tools !== undefined) tell(`The connection works: the gateway lists ${tools} tools.`);
  if (made)
    tell(`The token below lasts until ${made.expiresAt}. "benchgate token revoke ${made.id}" ends it.`);
  if (caFile)
    tell(
      `The gateway signs its own certificate. Start the client with NODE_EXTRA_CA_CERTS=${caFile}. Do not turn TLS checks off. Trusting that file system-wide would let the gateway vouch for any site.`,
    );
  tell(config.where);
  const configuration = config.text({
    mcpUrl: new URL('/mcp', apiUrl('')).href,
    token: made?.token,
    caFile,
    bridge,
  });
  return { configuration, tokenId: made?.id, tools };
}

async function caFileToTrust({ anonymous }: { anonymous?: true }): Promise<string | undefined> {
  const given = process.env.NODE_EXTRA_CA_CERTS;
  const { caFingerprint } = await api<{ caFingerprint?: string }>('GET', '/me', {}, { anonymous }).catch(
    (error: unknown) => {
      // Asking for a sign-in shows that a gateway is there.
      if (anonymous && toBenchgateError(error).code === 'unauthenticated') return { caFingerprint: given };
      throw error;
    },
  );
  const login = loginHere();
  return login?.ca ? caFileOf(login) : caFingerprint && resolve(given ?? 'ca.pem');
}

async function countTools(token: string): Promise<number> {
  const client = new Client({ name: 'benchgate-cli', version: VERSION });
  try {
    await client.connect(gatewayTransport(token));
    return (await client.listTools()).tools.length;
  } catch (error) {
    throw new BenchgateError(
      'unavailable',
      `The gateway's REST API answers, but /mcp does not: ${messageOf(error)}`,
    );
  } finally {
    await client.close();
  }
}
