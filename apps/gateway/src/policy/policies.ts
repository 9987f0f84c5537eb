import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { labelsSchema } from '#contracts/names';
import { RISKS } from '#contracts/tools';
import { EventBus } from '../events/event-bus.js';
import { userNamed } from '../identity/users.js';
import { Database } from '../storage/database.js';
import type { User } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { concerns, type Policy } from './decide.js';
import { assertGroupExists } from './groups.js';

export type NewPolicy = Pick<Policy, 'effect' | 'benches' | 'labels' | 'tools' | 'risks' | 'note'> & {
  user?: string;
  group?: string;
};

@Injectable()
export class Policies {
  private readonly byId = new Map<string, Policy>();
  private byUser = new WeakMap<User, Policy[]>();

  constructor(
    { prisma }: Database,
    events: EventBus,
    private readonly mirror: Mirror,
  ) {
    mirror.follow(
      'policies',
      (changed) => prisma.policy.findMany({ ...changed, orderBy: { id: 'asc' } }),
      (rows) => {
        for (const row of rows) {
          if (row.removedAt) this.byId.delete(row.id);
          else
            this.byId.set(row.id, {
              ...row,
              labels: labelsSchema.parse(row.labels),
              risks: RISKS.filter((risk) => row.risks.includes(risk)),
            });
        }
        this.byUser = new WeakMap();
        events.emit('accessChanged');
      },
    );
  }

  all(): Policy[] {
    return [...this.byId.values()];
  }

  concerning(user: User): Policy[] {
    let policies = this.byUser.get(user);
    if (!policies) this.byUser.set(user, (policies = this.all().filter((policy) => concerns(policy, user))));
    return policies;
  }

  /**
   * An allow policy switches off the role's default for those it names, and the default stays off when the
   * policy goes: taking an allowance away must never widen access. Resolves with who lost the default.
   */
  add(data: NewPolicy): Promise<{ id: string; narrowed: string[] }> {
    const { effect, user, group } = data;
    return this.mirror.change(async (transaction) => {
      if (user) await userNamed(transaction, user);
      if (group) await assertGroupExists(transaction, group);
      const { id } = await transaction.policy.create({ data });
      if (effect === 'deny') return { id, narrowed: [] };
      const where = { roleDefault: true, ...(group ? { groups: { has: group } } : { name: user }) };
      const narrowed = await transaction.user.updateManyAndReturn({ where, data: { roleDefault: false } });
      return { id, narrowed: narrowed.map(({ name }) => name) };
    });
  }

  async remove(id: string): Promise<void> {
    const { count } = await this.mirror.change(({ policy }) =>
      policy.updateMany({ where: { id, removedAt: null }, data: { removedAt: new Date() } }),
    );
    if (count === 0) throw new BenchgateError('not_found', `There is no policy ${id}.`);
  }
}
