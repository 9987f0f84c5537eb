import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { Actor } from '../audit/audit-entry.js';
import { RepeatableRefusal } from '../audit/omissions.js';
import { EventBus } from '../events/event-bus.js';
import { Database } from '../storage/database.js';
import type { Token, User } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import type { Caller, Credential } from './caller.js';
import { ExchangedTokens } from './exchanged-tokens.js';
import { LastUses } from './last-uses.js';
import { RateLimits } from './rate-limits.js';
import { hashOf } from './secrets.js';
import { suspension } from './suspensions.js';

type Origin = Pick<Actor, 'via' | 'client'>;

/** A caller, as the replica that checked the secret tells another. */
export interface ForwardedCaller extends Origin {
  tokenId: string;
  jwt?: JwtClaims & { hash: string };
}

type JwtClaims = Awaited<ReturnType<ExchangedTokens['verify']>>;

/** Says who is calling, from memory. */
@Injectable()
export class Credentials {
  private readonly users = new Map<string, User>();
  private readonly tokens = new Map<string, Token>();
  private readonly byHash = new Map<string, Token>();
  private readonly jwts = new LRUCache<string, Credential>({ max: 20_000 });

  constructor(
    { prisma }: Database,
    events: EventBus,
    private readonly mirror: Mirror,
    private readonly exchanged: ExchangedTokens,
    private readonly rateLimits: RateLimits,
    private readonly lastUses: LastUses,
  ) {
    mirror.follow(
      'users',
      (changed) => prisma.user.findMany(changed),
      (rows) => {
        for (const row of rows) this.users.set(row.id, row);
        events.emit('accessChanged', new Set(rows.map(({ id }) => id)));
      },
    );
    mirror.follow(
      'tokens',
      (changed) => prisma.token.findMany(changed),
      (rows) => {
        for (const row of rows) this.tokens.set(row.id, row);
        for (const row of rows) this.byHash.set(row.hash, row);
      },
    );
  }

  /** Works with the database away. Whatever acts on the answer calls `admit` first. */
  async authenticate(secret: string, origin: Origin): Promise<Caller> {
    const hash = hashOf(secret);
    const credential = this.byHash.get(hash) ?? this.jwts.get(hash) ?? (await this.lookHarder(secret, hash));
    const caller = { user: this.userOf(credential), credential, via: origin.via, client: origin.client };
    this.lastUses.note(credential.id);
    return caller;
  }

  /** Counts one request against the rate limit, and gives the caller as the database has had it within a second. */
  admit(caller: Caller): Promise<Caller> {
    this.rateLimits.take(caller.credential);
    // A token with a rate must not multiply it by making others.
    for (let maker = this.makerOf(caller.credential); maker?.rate; maker = this.makerOf(maker))
      this.rateLimits.take(maker);
    return this.recheck(caller);
  }

  async recheck(caller: Caller): Promise<Caller> {
    if (!this.mirror.fresh) await this.mirror.catchUp();
    return this.current(caller);
  }

  /** The caller as memory has it now. Throws if the credential no longer works. */
  current(caller: Caller): Caller {
    const user = this.userOf(caller.credential);
    return user === caller.user ? caller : { ...caller, user };
  }

  ifStillWorking(caller: Caller): Caller | undefined {
    try {
      return this.current(caller);
    } catch {
      return undefined;
    }
  }

  ifNotRevoked(caller: Caller): Caller | undefined {
    const user = this.users.get(caller.user.id);
    const token = this.tokens.get(caller.credential.id);
    if (!user || user.disabled || user.suspended || token?.revokedAt || token?.suspended) return undefined;
    return user === caller.user ? caller : { ...caller, user };
  }

  /** For work that goes on in a token's name, whether or not the token still works. */
  callerWithToken(tokenId: string): Caller | undefined {
    const credential = this.tokens.get(tokenId);
    const user = credential && this.users.get(credential.userId);
    return user && { user, credential, via: 'gateway' };
  }

  forward({ credential, via, client }: Caller): ForwardedCaller {
    const { id, hash, boughtWith, tools, benches, expiresAt } = credential;
    const jwt = this.byHash.has(hash)
      ? undefined
      : { token_id: id, hash, exp: expiresAt.getTime() / 1000, ...(boughtWith && { tools, benches }) };
    return { tokenId: id, jwt, via, client };
  }

  /** Whatever acts on the answer calls `recheck` first. */
  async forwarded({ tokenId, jwt, via, client }: ForwardedCaller): Promise<Caller> {
    if (!this.tokens.has(tokenId)) await this.mirror.catchUp();
    const known = this.callerWithToken(tokenId);
    if (!known) throw new BenchgateError('unavailable', 'This replica does not know the token yet.');
    const credential = jwt ? (this.jwts.get(jwt.hash) ?? this.fromClaims(jwt, jwt.hash)) : known.credential;
    return { user: known.user, credential, via, client };
  }

  private async lookHarder(secret: string, hash: string): Promise<Credential> {
    // From memory first, so that a Stop gets through with the database away (P9).
    const known = await this.fromJwt(secret, hash).catch(() => undefined);
    if (known) return known;
    // Another replica may have made the token, or the key that signed it, a moment ago.
    await this.mirror.catchUp();
    return this.byHash.get(hash) ?? this.fromJwt(secret, hash);
  }

  private async fromJwt(secret: string, hash: string): Promise<Credential> {
    if (!secret.includes('.')) throw refused('This gateway does not know the token.');
    const claims = await this.exchanged.verify(secret).catch((error: unknown) => {
      throw refused(`The JWT is not valid here (${messageOf(error)}).`);
    });
    return this.fromClaims(claims, hash);
  }

  private fromClaims({ token_id, tools, benches, exp }: JwtClaims, hash: string): Credential {
    const boughtWith = this.tokens.get(token_id);
    if (!boughtWith) throw refused('This gateway does not know the token that bought the JWT.');
    const credential = {
      ...boughtWith,
      ...(tools && benches && { boughtWith, tools, benches }),
      hash,
      admin: false,
      session: false,
      expiresAt: new Date(exp * 1000),
    };
    this.jwts.set(hash, credential);
    return credential;
  }

  private makerOf({ parentId }: Token): Token | undefined {
    return parentId === null ? undefined : this.tokens.get(parentId);
  }

  private userOf(credential: Credential): User {
    const token = this.tokens.get(credential.id);
    const user = this.users.get(credential.userId);
    if (!token || !user) throw refused('This gateway does not know the token.');
    const expiresAt = Math.min(token.expiresAt.getTime(), credential.expiresAt.getTime());
    if (!user.disabled && !token.revokedAt && expiresAt > Date.now()) {
      if (!token.suspended && !user.suspended) return user;
      throw refused(suspension(token.suspended ? `Token ${token.id}` : `User ${user.name}`), {
        user,
        credential,
      });
    }
    const what = credential.session ? 'session' : 'token';
    const ended = token.revokedAt ? 'was revoked' : `expired at ${new Date(expiresAt).toISOString()}`;
    throw refused(user.disabled ? `User ${user.name} is disabled.` : `The ${what} ${ended}.`, {
      user,
      credential,
    });
  }
}

function refused(reason: string, owner?: RepeatableRefusal['owner']): RepeatableRefusal {
  const advice = 'Sign in to make a new token, or ask an admin.';
  return new RepeatableRefusal(
    `credential ${owner?.credential.id ?? ''}`,
    'unauthenticated',
    `${reason} ${advice}`,
    owner,
  );
}
