import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { userNamed } from '../identity/users.js';
import { Database } from '../storage/database.js';
import { Mirror, type Transaction } from '../storage/mirror.js';

export async function assertGroupExists(transaction: Transaction, name: string): Promise<void> {
  if (!(await transaction.group.findUnique({ where: { name } })))
    throw new BenchgateError('not_found', `There is no group ${name}.`);
}

/** Sets of users that policies can name. */
@Injectable()
export class Groups {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
  ) {}

  async list(): Promise<{ name: string; members: string[] }[]> {
    const { prisma } = this.database;
    const groups = new Map(
      (await prisma.group.findMany({ orderBy: { name: 'asc' } })).map(({ name }) => [name, [] as string[]]),
    );
    for (const user of await prisma.user.findMany({
      select: { name: true, groups: true },
      orderBy: { name: 'asc' },
    })) {
      for (const group of user.groups) groups.get(group)?.push(user.name);
    }
    return [...groups].map(([name, members]) => ({ name, members }));
  }

  async add(name: string): Promise<void> {
    const { count } = await this.mirror.change(({ group }) =>
      group.createMany({ data: { name }, skipDuplicates: true }),
    );
    if (count === 0) throw new BenchgateError('conflict', `Group ${name} exists.`);
  }

  remove(name: string): Promise<void> {
    return this.mirror.change(async (transaction) => {
      await assertGroupExists(transaction, name);
      if ((await transaction.policy.count({ where: { group: name, removedAt: null } })) > 0) {
        throw new BenchgateError('conflict', `Policies name group ${name}. Remove them first.`);
      }
      await transaction.$executeRaw`UPDATE users SET groups = array_remove(groups, ${name}) WHERE ${name} = ANY(groups)`;
      await transaction.group.delete({ where: { name } });
    });
  }

  /** Resolves with whether the role's default access still applies to the user. */
  setMembership(group: string, userName: string, member: boolean): Promise<boolean> {
    return this.mirror.change(async (transaction) => {
      await assertGroupExists(transaction, group);
      const user = await userNamed(transaction, userName);
      const groups = [...user.groups.filter((name) => name !== group), ...(member ? [group] : [])];
      const allowances = member
        ? await transaction.policy.count({ where: { group, effect: 'allow', removedAt: null } })
        : 0;
      const roleDefault = user.roleDefault && allowances === 0;
      await transaction.user.update({ where: { id: user.id }, data: { groups, roleDefault } });
      return roleDefault;
    });
  }
}
