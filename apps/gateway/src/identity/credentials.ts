import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { Actor } from '../audit/audit-entry.js';
import { EventBus } from '../events/event-bus.js';
import { Database } from '../storage/database.js';
import type { Token, User } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import type { Caller } from './caller.js';
import { hashOf } from './secrets.js';

/** Says who is calling, from memory. */
@Injectable()
export class Credentials {
  private readonly users = new Map<string, User>();
  private readonly tokens = new Map<string, Token>();

  constructor(
    { prisma }: Database,
    events: EventBus,
    private readonly mirror: Mirror,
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
        for (const row of rows) this.tokens.set(row.hash, row);
      },
    );
  }

  /** Works with the database away. Whatever acts on the answer calls `recheck` first. */
  async authenticate(secret: string, origin: Pick<Actor, 'via' | 'client'>): Promise<Caller> {
    const hash = hashOf(secret);
    // Another replica may have made it a moment ago.
    if (!this.tokens.has(hash)) await this.mirror.catchUp();
    return this.callerFor(hash, origin);
  }

  /** The caller as the database has it now, or within the last second. */
  async recheck(caller: Caller): Promise<Caller> {
    if (!this.mirror.fresh) await this.mirror.catchUp();
    return this.current(caller);
  }

  /** The caller as memory has it now. Throws if the credential no longer works. */
  current(caller: Caller): Caller {
    return this.callerFor(caller.credential.hash, caller);
  }

  works(caller: Caller): boolean {
    try {
      this.current(caller);
      return true;
    } catch {
      return false;
    }
  }

  private callerFor(hash: string, { via, client }: Pick<Actor, 'via' | 'client'>): Caller {
    const credential = this.tokens.get(hash);
    const user = credential && this.users.get(credential.userId);
    if (!user) throw refused('This gateway does not know the token.');
    if (credential.revokedAt) throw refused('The token was revoked.');
    if (credential.expiresAt.getTime() <= Date.now())
      throw refused(`The token expired at ${credential.expiresAt.toISOString()}.`);
    return { user, credential, via, client };
  }
}

function refused(reason: string): BenchgateError {
  return new BenchgateError(
    'unauthenticated',
    `${reason} Make a new one with "benchgate token create", or ask an admin.`,
  );
}
