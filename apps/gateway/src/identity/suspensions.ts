import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { Mirror } from '../storage/mirror.js';

export function suspension(subject: string): string {
  return `${subject} is suspended until an admin reinstates it, because the gateway was restored from a backup.`;
}

/** A restore cannot know whose access ended after its backup, so it suspends everyone's until an admin has looked. */
@Injectable()
export class Suspensions {
  constructor(private readonly mirror: Mirror) {}

  /** All of them or none. */
  lift({ tokens, users }: { tokens: string[]; users: string[] }): Promise<{ suspendedUsers: string[] }> {
    return this.mirror.change(async ({ token, user }) => {
      const data = { suspended: false };
      const foundTokens = await token.updateManyAndReturn({
        where: { id: { in: tokens }, revokedAt: null },
        data,
      });
      const foundUsers = await user.updateManyAndReturn({
        where: { name: { in: users }, removedAt: null },
        data,
      });
      assertAllFound(
        'token',
        tokens,
        foundTokens.map(({ id }) => id),
      );
      assertAllFound(
        'user',
        users,
        foundUsers.map(({ name }) => name),
      );
      const owners = await user.findMany({
        where: { suspended: true, tokens: { some: { id: { in: tokens } } } },
        orderBy: { name: 'asc' },
      });
      return { suspendedUsers: owners.map(({ name }) => name) };
    });
  }
}

function assertAllFound(sort: string, wanted: string[], found: string[]): void {
  const [missing] = new Set(wanted).difference(new Set(found));
  if (missing !== undefined)
    throw new BenchgateError('not_found', `There is no ${sort} ${missing}, so nothing was reinstated.`);
}
