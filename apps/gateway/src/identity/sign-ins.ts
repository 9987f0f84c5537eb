import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { Database } from '../storage/database.js';
import type { User } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import type { Caller } from './caller.js';
import { hashPassword, passwordMatches } from './passwords.js';
import { SignInThrottle } from './sign-in-throttle.js';
import { suspension } from './suspensions.js';
import { storeToken } from './tokens.js';
import { endSessions } from './users.js';

const SESSION_MS = 12 * 60 * 60_000;

export interface Session {
  secret: string;
  expiresAt: Date;
}

/** Passwords in, sessions out. */
@Injectable()
export class SignIns {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly throttle: SignInThrottle,
  ) {}

  async find(typedName: string): Promise<User | null> {
    const name = nameSchema.safeParse(typedName.trim()).data;
    return name === undefined ? null : this.database.prisma.user.findUnique({ where: { name } });
  }

  async checkPassword(
    user: User | null,
    typed: { name: string; password: string; address: string },
  ): Promise<User> {
    const succeeded = await this.throttle.attempt(
      user?.name ?? typed.name.trim().toLowerCase(),
      typed.address,
    );
    if (!(await passwordMatches(typed.password, user?.passwordHash)) || !user || user.disabled)
      throw wrongPassword();
    await succeeded();
    return user;
  }

  open({ id, passwordHash }: User): Promise<Session> {
    return this.mirror.change(async (transaction) => {
      // The password may have been reset while it was being checked.
      const user = await transaction.user.findUnique({ where: { id, passwordHash, disabled: false } });
      if (!user) throw wrongPassword();
      if (user.suspended) throw new BenchgateError('unauthenticated', suspension(`User ${user.name}`));
      const expiresAt = new Date(Date.now() + SESSION_MS);
      const scope = { admin: user.role === 'admin' && user.vouched, danger: 'ask', expiresAt } as const;
      const { secret } = await storeToken(transaction, {
        ...scope,
        userId: id,
        session: true,
        name: 'session',
      });
      return { secret, expiresAt };
    });
  }

  /** Ends all of the user's sessions. */
  async changePassword({ user, credential }: Caller, current: string, password: string): Promise<void> {
    await this.checkPassword(user, { name: user.name, password: current, address: credential.id });
    const passwordHash = await hashPassword(password);
    await this.mirror.change(async (transaction) => {
      const { count } = await transaction.user.updateMany({
        where: { id: user.id, passwordHash: user.passwordHash },
        data: { passwordHash },
      });
      if (count === 0) throw wrongPassword();
      await endSessions(transaction, user.id);
    });
  }
}

function wrongPassword(): BenchgateError {
  return new BenchgateError('unauthenticated', 'The name or the password is wrong, or the user is disabled.');
}
