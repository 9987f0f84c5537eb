import { Injectable } from '@nestjs/common';
import { parseCookie } from 'cookie';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BenchgateError } from '#contracts/errors';
import { MCP_SCOPE, RESOURCE_METADATA_PATH } from '#contracts/oauth';
import { Addresses } from '../addresses.js';
import { AuditLog } from '../audit/audit-log.js';
import { RepeatableRefusal } from '../audit/omissions.js';
import { GatewayConfig } from '../config.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import type { Permission } from '../policy/permissions.js';
import { isSameSecret } from '../same-secret.js';
import { SESSION_COOKIE } from './session-cookie.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    permission?: Permission;
    takesBytes?: true;
    /** BENCHGATE_METRICS_TOKEN opens it too, and then the request has no caller. */
    takesMetricsToken?: true;
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}

/** What every request passes before its body is read: the Host and Origin guards, then authentication. */
@Injectable()
export class Gate {
  constructor(
    private readonly addresses: Addresses,
    private readonly credentials: Credentials,
    private readonly audit: AuditLog,
    private readonly config: GatewayConfig,
  ) {}

  install(server: FastifyInstance): void {
    server.decorateRequest('caller');
    server.addHook('onRoute', ({ config, url }) => {
      if (!config?.permission) throw new Error(`Route ${url} declares no permission`);
    });
    server.addHook('onRequest', async (request, reply) => {
      this.assertOwnOrigin(request);
      if (request.is404 || request.routeOptions.config.permission === 'public') return;
      try {
        await this.authenticate(request);
      } catch (error) {
        if (request.routeOptions.url === '/mcp') reply.header('www-authenticate', this.challenge(request));
        throw error;
      }
    });
  }

  /** Tells an MCP client where to sign in. */
  private challenge({ host, headers }: FastifyRequest): string {
    const metadata = `${this.addresses.originAt(host)}${RESOURCE_METADATA_PATH}/mcp`;
    return `Bearer ${headers.authorization ? 'error="invalid_token", ' : ''}resource_metadata="${metadata}", scope="${MCP_SCOPE}"`;
  }

  /** Keeps out web pages, both those on other sites and those that rebind a DNS name to this address. */
  private assertOwnOrigin({ hostname, headers: { host, origin } }: FastifyRequest): void {
    if (!this.addresses.hostnames.includes(hostname.toLowerCase())) {
      throw new BenchgateError(
        'forbidden',
        `The Host ${JSON.stringify(host)} is not a name of this gateway. If it should be, set --public-url.`,
      );
    }
    if (origin !== undefined && origin !== this.addresses.url && URL.parse(origin)?.host !== host) {
      throw new BenchgateError(
        'forbidden',
        `The Origin ${JSON.stringify(origin)} may not call this gateway.`,
      );
    }
  }

  private isMetricsToken(bearer: string | undefined): boolean {
    const token = this.config.settings.BENCHGATE_METRICS_TOKEN;
    return token !== undefined && bearer !== undefined && isSameSecret(bearer, token);
  }

  /** A token works everywhere, a JWT only on /mcp, and a session only as a cookie on the REST API. */
  private async authenticate(request: FastifyRequest): Promise<void> {
    const { authorization, cookie } = request.headers;
    const origin = originOf(request);
    const bearer = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (request.routeOptions.config.takesMetricsToken && this.isMetricsToken(bearer)) return;
    const secret = bearer ?? (origin.via === 'mcp' ? undefined : parseCookie(cookie ?? '')[SESSION_COOKIE]);
    if (!secret)
      throw new BenchgateError(
        'unauthenticated',
        'Sign in, or send your token in the header "Authorization: Bearer TOKEN".',
      );
    // A page on another port of this host is the same site, so a browser gives its requests the cookie.
    if (!bearer && !['same-origin', 'none', undefined].includes(request.headers['sec-fetch-site']))
      throw new BenchgateError('forbidden', "A session works only from the gateway's own pages.");
    try {
      const caller = await this.credentials.authenticate(secret, origin);
      const { session, boughtWith, client } = caller.credential;
      if (session === (bearer !== undefined) || ((boughtWith ?? client) && origin.via !== 'mcp')) {
        throw new RepeatableRefusal(
          `misplaced ${caller.credential.id}`,
          'unauthenticated',
          'A JWT works only on /mcp, and a session only as a cookie.',
          caller,
        );
      }
      request.caller = caller;
    } catch (error) {
      if (!(error instanceof RepeatableRefusal)) throw error;
      throw await this.audit
        .begin({ ...origin, ...error.owner }, 'authenticate', { address: request.ip })
        .fail(error);
    }
  }
}

export function originOf(request: FastifyRequest): Pick<Caller, 'via' | 'client'> {
  const client = request.headers['user-agent'];
  if (request.routeOptions.url === '/mcp') return { via: 'mcp', client };
  if (request.headers['sec-fetch-site'] === 'same-origin') return { via: 'dashboard', client: 'dashboard' };
  return { via: client?.startsWith('benchgate-cli/') ? 'cli' : 'rest', client };
}
