import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { Database } from '../storage/database.js';
import type { Prisma, Role, User } from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { revokeFamilies } from './token-families.js';

export async function userNamed(transaction: Transaction, name: string): Promise<User> {
  const user = await transaction.user.findUnique({ where: { name, removedAt: null } });
  if (user) return user;
  throw new BenchgateError('not_found', `There is no user ${name}.`);
}

export async function endSessions(transaction: Transaction, userId: string): Promise<void> {
  await transaction.token.updateMany({
    where: { userId, session: true, revokedAt: null },
    data: { revokedAt: new Date() },
  });
}

/** People and service accounts. */
@Injectable()
export class Users {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
  ) {}

  list(): Promise<User[]> {
    return this.database.prisma.user.findMany({ where: { removedAt: null }, orderBy: { name: 'asc' } });
  }

  named(name: string): Promise<User> {
    return userNamed(this.database.prisma, name);
  }

  add(data: {
    name: string;
    role: Role;
    service: boolean;
    ssoSubject?: string;
    vouched?: boolean;
  }): Promise<User> {
    return this.mirror.change(async ({ user }) => {
      const existing = await user.findUnique({ where: { name: data.name } });
      if (!existing) return user.create({ data });
      const reason = existing.removedAt
        ? 'belonged to a removed user, and stays theirs in the history'
        : 'is taken';
      throw new BenchgateError('conflict', `The name ${data.name} ${reason}.`);
    });
  }

  update(name: string, data: Prisma.UserUpdateInput): Promise<User> {
    return this.mirror.change((transaction) => this.apply(transaction, name, data));
  }

  remove(name: string): Promise<User> {
    return this.mirror.change(async (transaction) => {
      const removedAt = new Date();
      const user = await this.apply(transaction, name, {
        removedAt,
        disabled: true,
        passwordHash: null,
        groups: [],
      });
      const tokens = await transaction.token.findMany({ where: { userId: user.id }, select: { id: true } });
      await revokeFamilies(
        transaction,
        tokens.map(({ id }) => id),
      );
      await transaction.policy.updateMany({ where: { user: name, removedAt: null }, data: { removedAt } });
      return user;
    });
  }

  private async apply(transaction: Transaction, name: string, data: Prisma.UserUpdateInput): Promise<User> {
    const before = await userNamed(transaction, name);
    const user = await transaction.user.update({ where: { id: before.id }, data });
    const workingAdmin = { role: 'admin', disabled: false, suspended: false, vouched: true } as const;
    if (before.role === 'admin' && (await transaction.user.count({ where: workingAdmin })) === 0) {
      throw new BenchgateError(
        'conflict',
        `${name} is the last admin who can sign in. Make someone else an admin first.`,
      );
    }
    if (user.disabled || user.role !== before.role) await endSessions(transaction, user.id);
    if (user.disabled) await transaction.invitation.deleteMany({ where: { userId: user.id } });
    return user;
  }
}
