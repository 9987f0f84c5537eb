import { Controller, Get, Req, Res } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { EncryptJWT, jwtDecrypt } from 'jose';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import { Addresses } from '../addresses.js';
import { AuditLog } from '../audit/audit-log.js';
import { GatewayConfig } from '../config.js';
import { RateLimits } from '../identity/rate-limits.js';
import { SignIns } from '../identity/sign-ins.js';
import { CALLBACK_PATH, IdentityProvider, type Checks } from '../sso/identity-provider.js';
import { SsoUsers } from '../sso/sso-users.js';
import { Vault } from '../storage/vault.js';
import { statusOf } from './http-refusal.js';
import { sessionCookie } from './session-cookie.js';

const COOKIE = 'benchgate_sso';
const SECONDS = 600;
const REQUESTS_PER_SECOND = 10;

/** Single sign-on, as a browser goes through it. What it must come back with travels in its own cookie. */
@Controller()
export class SsoController {
  private readonly key: Buffer;

  constructor(
    private readonly config: GatewayConfig,
    private readonly addresses: Addresses,
    private readonly provider: IdentityProvider,
    private readonly users: SsoUsers,
    private readonly signIns: SignIns,
    private readonly audit: AuditLog,
    private readonly rateLimits: RateLimits,
    vault: Vault,
  ) {
    this.key = vault.derivedKey('single sign-on');
  }

  @Get('sso/start')
  @RouteConfig({ permission: 'public' })
  start(
    @Req() request: FastifyRequest<{ Querystring: { next?: string } }>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.answer(request, reply, async () => {
      const { url: own } = this.addresses;
      // The provider returns to the gateway's first name, and the cookie has to be there.
      if (!this.config.settings.behindProxy && this.addresses.originAt(request.host) !== own)
        return own + request.url;
      const wanted = URL.parse(request.query.next ?? '/', own);
      const { url, checks } = await this.provider.begin();
      const value = await new EncryptJWT({ checks, next: wanted?.origin === own ? wanted.href : own })
        .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
        .setExpirationTime(`${SECONDS}s`)
        .encrypt(this.key);
      reply.header('set-cookie', this.cookie(value, SECONDS));
      return url;
    });
  }

  @Get(CALLBACK_PATH)
  @RouteConfig({ permission: 'public' })
  finish(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return this.answer(request, reply, async () => {
      const sealed = parseCookie(request.headers.cookie ?? '')[COOKIE] ?? '';
      const { payload } = await jwtDecrypt<{ checks: Checks; next: string }>(sealed, this.key).catch(() => {
        throw new BenchgateError(
          'unauthenticated',
          'This sign-in took too long, or began in another browser.',
        );
      });
      const entry = this.audit.begin({ via: 'dashboard' }, 'single_sign_on', { address: request.ip });
      try {
        const claims = await this.provider.claims(request.url, payload.checks);
        entry.setArguments({ address: request.ip, subject: claims.sub });
        await entry.commitIntent();
        const user = await this.users.admit(claims);
        reply.header('set-cookie', [
          this.cookie('', 0),
          sessionCookie(await this.signIns.open(user), this.addresses),
        ]);
        entry.end('ok', `Signed in as ${user.name}, with the role ${user.role}.`);
        return payload.next;
      } catch (error) {
        throw await entry.fail(error);
      }
    });
  }

  /** A person reads the answer, so a failure is plain text. */
  private async answer(
    { ip }: FastifyRequest,
    reply: FastifyReply,
    whereNext: () => Promise<string>,
  ): Promise<void> {
    reply.header('cache-control', 'no-store');
    try {
      this.rateLimits.take({ id: `sso ${ip}`, rate: REQUESTS_PER_SECOND });
      reply.redirect(await whereNext(), 303);
    } catch (thrown) {
      const error = toBenchgateError(thrown);
      reply
        .status(statusOf(error))
        .type('text/plain')
        .send(`${error.message}\nTo try again, open ${this.addresses.url}`);
    }
  }

  private cookie(value: string, maxAge: number): string {
    return stringifySetCookie({
      name: COOKIE,
      value,
      maxAge,
      path: CALLBACK_PATH,
      httpOnly: true,
      sameSite: 'lax',
      secure: this.addresses.isSecure,
    });
  }
}
