import { Injectable } from '@nestjs/common';
import type { Configuration } from 'openid-client';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { Addresses } from '../addresses.js';
import { GatewayConfig } from '../config.js';

export const CALLBACK_PATH = '/sso/callback';

const TIMEOUT_SECONDS = 10;
const REDISCOVER_MS = 60 * 60_000;

/** What only the browser that set out may come back with. */
export interface Checks {
  expectedState: string;
  expectedNonce: string;
  pkceCodeVerifier: string;
}

/** The team's OpenID Connect provider. The gateway starts, and passwords work, while it is away. */
@Injectable()
export class IdentityProvider {
  private discovered?: { at: number; configuration: Configuration };

  constructor(
    private readonly config: GatewayConfig,
    private readonly addresses: Addresses,
  ) {}

  begin(): Promise<{ url: string; checks: Checks }> {
    return this.withProvider(async (oidc, configuration) => {
      const checks = {
        expectedState: oidc.randomState(),
        expectedNonce: oidc.randomNonce(),
        pkceCodeVerifier: oidc.randomPKCECodeVerifier(),
      };
      const { href } = oidc.buildAuthorizationUrl(configuration, {
        redirect_uri: this.addresses.url + CALLBACK_PATH,
        scope: this.config.settings.BENCHGATE_OIDC_SCOPES,
        state: checks.expectedState,
        nonce: checks.expectedNonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
        code_challenge_method: 'S256',
      });
      return { url: href, checks };
    });
  }

  /** Some providers put names and groups in the ID token, and others only behind their userinfo endpoint. */
  claims(callback: string, checks: Checks): Promise<JsonObject> {
    const { BENCHGATE_OIDC_NAME_CLAIM: name, BENCHGATE_OIDC_GROUPS_CLAIM: groups } = this.config.settings;
    return this.withProvider(async (oidc, configuration) => {
      const tokens = await oidc.authorizationCodeGrant(
        configuration,
        new URL(callback, this.addresses.url),
        checks,
      );
      const claims: JsonObject = { ...tokens.claims() };
      if ((name in claims && groups in claims) || !configuration.serverMetadata().userinfo_endpoint)
        return claims;
      return {
        ...(await oidc.fetchUserInfo(configuration, tokens.access_token, String(claims.sub))),
        ...claims,
      };
    });
  }

  private async withProvider<T>(
    work: (oidc: typeof import('openid-client'), configuration: Configuration) => Promise<T>,
  ): Promise<T> {
    const {
      BENCHGATE_OIDC_ISSUER: issuer,
      BENCHGATE_OIDC_CLIENT_ID: id = '',
      BENCHGATE_OIDC_CLIENT_SECRET: secret,
    } = this.config.settings;
    if (!issuer) throw new BenchgateError('not_found', 'This gateway has no single sign-on.');
    const oidc = await import('openid-client');
    try {
      if (!this.discovered || Date.now() - this.discovered.at > REDISCOVER_MS) {
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- the settings allow http only on loopback
        const execute = issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [];
        const authentication = secret === undefined ? oidc.None() : oidc.ClientSecretBasic(secret);
        const configuration = await oidc.discovery(new URL(issuer), id, undefined, authentication, {
          execute,
          timeout: TIMEOUT_SECONDS,
        });
        this.discovered = { at: Date.now(), configuration };
      }
      return await work(oidc, this.discovered.configuration);
    } catch (thrown) {
      const {
        error,
        error_description: description,
        cause,
      } = thrown as { error?: string; error_description?: string; cause?: unknown };
      const why = description ?? error ?? messageOf(cause instanceof Error ? cause : thrown);
      throw new BenchgateError('unauthenticated', `Single sign-on at ${issuer} failed: ${why}.`);
    }
  }
}
