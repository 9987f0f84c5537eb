import { createLocalJWKSet, jwtVerify, type JSONWebKeySet, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { BenchgateError, messageOf } from '#contracts/errors';
import { GRANT, grantAudience, grantClaimsSchema, type GrantClaims } from '#contracts/grants';
import { LIMITS } from '#contracts/limits';
import type { GatewayClock } from '../link/gateway-clock.js';

/** What a verified grant allows. */
export type Authority = GrantClaims;

/** Turns grants into authorities (P1). A signature is verified once; expiry is checked on every call. */
export class Admission {
  private keys: JWTVerifyGetKey = createLocalJWKSet({ keys: [] });
  private readonly verified = new LRUCache<string, Promise<{ authority: Authority; expiresAt: number }>>({
    max: 10_000,
  });

  constructor(
    private readonly enrolment: { edgeId: string; issuer: string },
    private readonly clock: GatewayClock,
  ) {}

  trust(jwks: string): void {
    this.keys = createLocalJWKSet(JSON.parse(jwks) as JSONWebKeySet);
    this.verified.clear();
  }

  async admit(grant: string): Promise<Authority> {
    let verifying = this.verified.get(grant);
    if (!verifying) this.verified.set(grant, (verifying = this.verify(grant)));
    const { authority, expiresAt } = await verifying;
    if (this.clock.now() >= expiresAt) throw refused('it has expired');
    return authority;
  }

  private async verify(grant: string): Promise<{ authority: Authority; expiresAt: number }> {
    const { edgeId, issuer } = this.enrolment;
    try {
      const { payload } = await jwtVerify(grant, this.keys, {
        algorithms: [GRANT.algorithm],
        typ: GRANT.type,
        issuer,
        audience: grantAudience(edgeId),
        requiredClaims: ['exp'],
        currentDate: new Date(this.clock.now()),
      });
      const authority = grantClaimsSchema.parse(payload);
      const expiresAt = Number(payload.exp) * 1000;
      if (authority.edge_id !== edgeId) throw new Error('it is for another bench');
      if (expiresAt > this.clock.now() + GRANT.lifetimeSeconds * 1000 + LIMITS.callTransitMs) {
        throw new Error('it lives too long');
      }
      return { authority, expiresAt };
    } catch (error) {
      throw refused(messageOf(error));
    }
  }
}

function refused(reason: string): BenchgateError {
  return new BenchgateError(
    'invalid_grant',
    `The bench refused the call's grant: ${reason}. Nothing was run.`,
  );
}
