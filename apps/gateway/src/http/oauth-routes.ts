import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { toBenchgateError, type BenchgateError } from '#contracts/errors';
import { MCP_SCOPE, RESOURCE_METADATA_PATH } from '#contracts/oauth';
import { Addresses } from '../addresses.js';
import { RateLimits } from '../identity/rate-limits.js';
import { AuthorizationServer } from '../oauth/authorization-server.js';

const PUBLIC = { config: { permission: 'public' } } as const;
/** For each address. These need no credential, and some of them are stored. */
const REQUESTS_PER_SECOND = 20;

/** How an MCP client finds the authorization server, and that server's own endpoints. */
@Injectable()
export class OAuthRoutes {
  constructor(
    private readonly addresses: Addresses,
    private readonly authorization: AuthorizationServer,
    private readonly rateLimits: RateLimits,
  ) {}

  async install(server: FastifyInstance): Promise<void> {
    for (const path of [RESOURCE_METADATA_PATH, `${RESOURCE_METADATA_PATH}/mcp`])
      server.get(path, PUBLIC, ({ host }) => ({
        // A client accepts only the address that it was given.
        resource: `${this.addresses.originAt(host)}/mcp`,
        resource_name: 'benchgate',
        authorization_servers: [this.addresses.url],
        scopes_supported: [MCP_SCOPE],
        bearer_methods_supported: ['header'],
      }));
    await server.register((scope, _, done) => {
      // The library reads the bodies itself, within its own limit.
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', (_request, _body, parsed) => parsed(null));
      const handler = (request: FastifyRequest, reply: FastifyReply): Promise<void> =>
        this.pass(request, reply).catch((error: unknown) => refuse(reply, toBenchgateError(error)));
      scope.route({ ...PUBLIC, method: ['GET', 'POST'], url: '/oauth/*', handler });
      for (const name of ['oauth-authorization-server', 'openid-configuration'])
        scope.get(`/.well-known/${name}`, PUBLIC, handler);
      done();
    });
  }

  private async pass({ raw, ip }: FastifyRequest, reply: FastifyReply): Promise<void> {
    this.rateLimits.take({ id: `oauth ${ip}`, rate: REQUESTS_PER_SECOND });
    const provider = await this.authorization.provider();
    const url = new URL(String(raw.url), this.addresses.url);
    if (url.pathname === '/oauth/authorize') {
      // Clients ask for all sorts of scope, or none. What they get is for the person to choose, each time.
      url.searchParams.set(
        'scope',
        `${url.searchParams.get('scope') ?? ''} ${MCP_SCOPE} offline_access`.trim(),
      );
      if (url.searchParams.get('prompt') !== 'none') url.searchParams.set('prompt', 'consent');
      raw.url = url.pathname + url.search;
    }
    // The library builds its addresses from these.
    Object.assign(raw.headers, {
      'x-forwarded-host': url.host,
      'x-forwarded-proto': url.protocol.slice(0, -1),
    });
    await provider.callback()(raw, reply.hijack().raw);
  }
}

/** In OAuth's own words, so that a client keeps its refresh token and tries again. */
function refuse(reply: FastifyReply, { code, message }: BenchgateError): void {
  void reply
    .status(code === 'limit_exceeded' ? 429 : 503)
    .send({ error: 'temporarily_unavailable', error_description: message });
}
