import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { RepeatableRefusal } from '../audit/omissions.js';
import { Database } from '../storage/database.js';
import type { User } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { isPerson, type Caller } from './caller.js';
import { hashPassword } from './passwords.js';
import { hashOf, newSecret } from './secrets.js';
import { DAY_MS } from './tokens.js';
import { endSessions, userNamed } from './users.js';

const VALID_FOR_MS = 7 * DAY_MS;

/**
 * An invitation lets a person choose a password, once. Whoever makes one could also use it, so one made by
 * a token gives an account that cannot confirm anything, or act as an admin, until a signed-in admin vouches for it.
 */
@Injectable()
export class Invitations {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
  ) {}

  assertMayInvite({ credential }: Caller): void {
    if (credential.danger !== 'deny' && credential.rate === null) return;
    throw new BenchgateError(
      'forbidden',
      'An invitation would give more than this token has. Sign in to invite.',
    );
  }

  async create(caller: Caller, name: string): Promise<{ invitation: string; expiresAt: Date }> {
    this.assertMayInvite(caller);
    const { secret, hash } = newSecret('invitation');
    const token = caller.credential.session ? undefined : caller.credential;
    const expiresAt = new Date(Math.min(Date.now() + VALID_FOR_MS, token?.expiresAt.getTime() ?? Infinity));
    const data = { hash, vouched: isPerson(caller), tokenId: token?.id ?? null, expiresAt };
    await this.mirror.change(async (transaction) => {
      const { id: userId, service, disabled, passwordHash, ssoSubject } = await userNamed(transaction, name);
      if (service || disabled)
        throw new BenchgateError(
          'conflict',
          `${name} is ${service ? 'a service account' : 'disabled'}, and cannot sign in.`,
        );
      if (ssoSubject)
        throw new BenchgateError('conflict', `${name} signs in by single sign-on, and has no password.`);
      if (passwordHash && !data.vouched) {
        throw new BenchgateError(
          'forbidden',
          `${name} has a password. Only an admin who has signed in can have it reset.`,
        );
      }
      await transaction.invitation.upsert({ where: { userId }, create: { userId, ...data }, update: data });
    });
    return { invitation: secret, expiresAt };
  }

  async invitee(secret: string): Promise<User> {
    const { prisma } = this.database;
    const invitation = await prisma.invitation.findUnique({
      where: { hash: hashOf(secret), expiresAt: { gt: new Date() } },
    });
    if (!invitation) throw unusable();
    return prisma.user.findUniqueOrThrow({ where: { id: invitation.userId } });
  }

  async accept(secret: string, password: string): Promise<User> {
    const passwordHash = await hashPassword(password);
    return this.mirror.change(async (transaction) => {
      const invitation = await transaction.invitation.findUnique({ where: { hash: hashOf(secret) } });
      if (!invitation) throw unusable();
      const { userId, vouched } = invitation;
      await transaction.invitation.delete({ where: { userId } });
      await endSessions(transaction, userId);
      return transaction.user.update({ where: { id: userId }, data: { passwordHash, vouched } });
    });
  }
}

function unusable(): BenchgateError {
  return new RepeatableRefusal(
    'invitation',
    'unauthenticated',
    'The invitation is unknown, used or expired. Ask an admin for another.',
  );
}
