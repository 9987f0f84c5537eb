import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BenchgateError } from '#contracts/errors';
import { Addresses } from '../addresses.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import type { Permission } from '../policy/permissions.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    permission?: Permission;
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
  ) {}

  install(server: FastifyInstance): void {
    server.decorateRequest('caller');
    server.addHook('onRoute', ({ config, url }) => {
      if (!config?.permission) throw new Error(`Route ${url} declares no permission`);
    });
    server.addHook('onRequest', async (request) => {
      this.assertOwnOrigin(request);
      if (request.is404 || request.routeOptions.config.permission === 'public') return;
      request.caller = await this.credentials.authenticate(bearerOf(request), originOf(request));
    });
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
}

function bearerOf({ headers }: FastifyRequest): string {
  const token = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (token) return token;
  throw new BenchgateError('unauthenticated', 'Send your token in the header "Authorization: Bearer TOKEN".');
}

function originOf({ url, headers }: FastifyRequest): Pick<Caller, 'via' | 'client'> {
  const client = headers['user-agent'];
  if (!url.startsWith('/api/')) return { via: 'mcp', client };
  return { via: client?.startsWith('benchgate-cli/') ? 'cli' : 'rest', client };
}
