import {
  errors,
  interactionPolicy,
  Provider,
  type ClientMetadata,
  type Configuration,
  type KoaContextWithOIDC,
} from 'oidc-provider';
import { GRANT } from '#contracts/grants';
import { CLI_CLIENT, MCP_SCOPE } from '#contracts/oauth';
import type { Addresses } from '../addresses.js';
import type { GatewayConfig } from '../config.js';
import type { Credentials } from '../identity/credentials.js';
import { LONGEST_JWT_MS, type SigningKeys } from '../identity/signing-keys.js';
import { log } from '../log.js';
import type { Vault } from '../storage/vault.js';
import type { OAuthStore } from './oauth-store.js';
import { CONSENT_COOKIE, CONSENT_SECONDS, TOKEN_FOR_CLI } from './terms.js';

const REDIRECT_SCHEMES = ['http:', 'https:', 'cursor:', 'vscode:', 'vscode-insiders:'];
const GRANT_TYPES = ['authorization_code', 'refresh_token'];
/** A client that has been idle for this long signs in again. Its token's own end may come sooner. */
const REFRESH_SECONDS = 30 * 86_400;

export interface ProviderParts {
  config: GatewayConfig;
  addresses: Addresses;
  signingKeys: SigningKeys;
  credentials: Credentials;
  store: OAuthStore;
  vault: Vault;
}

/** OAuth 2.1 as MCP wants it. The library has the protocol; who may do what stays with the gateway's own tokens. */
export function createProvider(parts: ProviderParts): Provider {
  const { config, addresses, signingKeys, credentials, store, vault } = parts;
  const { id: kid, privateKey } = signingKeys.current;
  const privateHosts = config.settings.BENCHGATE_OAUTH_CLIENT_HOSTS.toLowerCase().split(/\s*,\s*/);
  const provider = new Provider(addresses.url, {
    adapter: (sort) => store.adapter(sort, () => new errors.InvalidGrant('already used')),
    jwks: { keys: [{ ...privateKey.export({ format: 'jwk' }), kid, alg: GRANT.algorithm, use: 'sig' }] },
    routes: {
      authorization: '/oauth/authorize',
      token: '/oauth/token',
      registration: '/oauth/register',
      revocation: '/oauth/revoke',
      jwks: '/.well-known/jwks.json',
    },
    features: featuresOf(addresses),
    scopes: [MCP_SCOPE, 'offline_access'],
    responseTypes: ['code'],
    pkce: { required: () => true },
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post'],
    clientDefaults: {
      grant_types: GRANT_TYPES,
      id_token_signed_response_alg: GRANT.algorithm,
      token_endpoint_auth_method: 'none',
    },
    extraClientMetadata: {
      properties: ['software_id'],
      validator: (_context, _key, _value, client) => normalise(client),
    },
    clients: [
      {
        client_id: CLI_CLIENT.id,
        client_name: 'benchgate command line',
        grant_types: ['authorization_code'],
        redirect_uris: [`http://127.0.0.1${CLI_CLIENT.redirectPath}`],
      },
    ],
    clientBasedCORS: () => false,
    // The library's own dispatcher refuses private addresses, and it follows no redirect.
    fetch: (url, options) =>
      fetch(
        url,
        privateHosts.includes(new URL(new Request(url).url).host)
          ? { ...options, dispatcher: undefined }
          : options,
      ),
    cookies: {
      keys: [vault.derivedKey('oauth cookies').toString('hex')],
      names: {
        interaction: 'benchgate_consent_page',
        resume: 'benchgate_consent_return',
        session: 'benchgate_oauth',
      },
      short: { httpOnly: true, sameSite: 'lax' },
    },
    interactions: { policy: [askEveryTime()], url: (context, { uid }) => consentPage(context, uid) },
    findAccount: (_, accountId, source) => {
      const caller = source?.grantId === undefined ? undefined : credentials.callerWithToken(source.grantId);
      return source && !(caller && credentials.ifStillWorking(caller))
        ? undefined
        : { accountId, claims: () => ({ sub: accountId }) };
    },
    extraTokenClaims: (_, token) => ({ token_id: 'grantId' in token ? token.grantId : undefined }),
    issueRefreshToken: (_, client) => client.grantTypeAllowed('refresh_token'),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: LONGEST_JWT_MS / 1000,
      IdToken: LONGEST_JWT_MS / 1000,
      Interaction: CONSENT_SECONDS,
      Session: CONSENT_SECONDS,
      RefreshToken: REFRESH_SECONDS,
      Grant: 366 * 86_400,
    },
    renderError: (context, { error, error_description: description = '' }) => {
      context.type = 'text';
      context.body = `Signing in failed: ${description} (${error}).\nRemove the server from your client, add it again, and sign in afresh.`;
    },
  });
  provider.proxy = true;
  provider.on('server_error', (_, error) => log.error({ err: error }, 'The authorization server failed'));
  provider.use(async (context, next) => {
    await next();
    await giveCliItsToken(context as KoaContextWithOIDC, store);
  });
  return provider;
}

function featuresOf(addresses: Addresses): Configuration['features'] {
  const off = { enabled: false };
  return {
    devInteractions: off,
    dPoP: off,
    pushedAuthorizationRequests: off,
    rpInitiatedLogout: off,
    userinfo: off,
    registration: { enabled: true, issueRegistrationAccessToken: false },
    revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
    clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
    resourceIndicators: {
      enabled: true,
      defaultResource: () => addresses.mcpUrl,
      useGrantedResource: () => true,
      getResourceServerInfo: ({ oidc }, resource) => {
        const { hostname, port, pathname } = new URL(resource);
        const isOurs =
          addresses.hostnames.includes(hostname) &&
          port === new URL(addresses.url).port &&
          /^\/(mcp\/?)?$/.test(pathname);
        if (!isOurs) throw new errors.InvalidTarget(`the resource must be ${addresses.mcpUrl}`);
        // Scopes mean nothing here, and a client that is refused one may ask for it again at each refresh.
        return {
          scope: [MCP_SCOPE, oidc.params?.scope].filter((scope) => typeof scope === 'string').join(' '),
          audience: addresses.mcpUrl,
          accessTokenFormat: 'jwt',
          jwt: { sign: { alg: GRANT.algorithm } },
        };
      },
    },
  };
}

/** Keeps only what matters here. As a native client it may use any loopback port, and nothing else of it is fetched. */
function normalise(client: ClientMetadata): void {
  const kept = [
    'client_id',
    'client_id_issued_at',
    'client_secret',
    'client_secret_expires_at',
    'client_name',
    'redirect_uris',
    'token_endpoint_auth_method',
    'grant_types',
  ];
  if ([client.token_endpoint_auth_methods_supported].flat().includes('none'))
    client.token_endpoint_auth_method = 'none';
  for (const key of Object.keys(client)) if (!kept.includes(key)) Reflect.deleteProperty(client, key);
  if ((client.token_endpoint_auth_method ?? 'none') === 'none') {
    delete client.client_secret;
    delete client.client_secret_expires_at;
  }
  client.application_type = 'native';
  if (Array.isArray(client.grant_types))
    client.grant_types = GRANT_TYPES.filter((type) => client.grant_types?.includes(type));
  client.redirect_uris = [client.redirect_uris ?? []]
    .flat()
    .filter((address) => REDIRECT_SCHEMES.includes(URL.parse(address)?.protocol ?? ''));
  if (client.redirect_uris.length === 0)
    throw new errors.InvalidClientMetadata(
      `redirect_uris must have one that starts with ${REDIRECT_SCHEMES.join(' ')}`,
    );
}

/** Each request has a cookie of its own, since one browser may be signing several clients in. */
function consentPage({ cookies }: KoaContextWithOIDC, id: string): string {
  const options = {
    path: `/api/v1/consents/${id}`,
    sameSite: 'lax',
    maxAge: CONSENT_SECONDS * 1000,
  } as const;
  cookies.set(CONSENT_COOKIE, id, options);
  return `/consent/${id}`;
}

function askEveryTime(): interactionPolicy.Prompt {
  const { Prompt, Check } = interactionPolicy;
  return new Prompt(
    { name: 'consent', requestable: true },
    new Check('unasked', 'a person must consent', ({ oidc }) => !oidc.result?.consent),
  );
}

/** An ordinary token, which also works for REST and spares each command a refresh. */
async function giveCliItsToken(context: KoaContextWithOIDC, store: OAuthStore): Promise<void> {
  if (
    context.path !== '/oauth/token' ||
    context.status !== 200 ||
    context.oidc.client?.clientId !== CLI_CLIENT.id
  )
    return;
  const token = await store.get(TOKEN_FOR_CLI, String(context.oidc.entities.Grant?.jti));
  context.body = { access_token: token?.secret, token_type: 'Bearer' };
}
