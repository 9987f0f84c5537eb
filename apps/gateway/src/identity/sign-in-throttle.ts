import { Injectable } from '@nestjs/common';
import { RepeatableRefusal } from '../audit/omissions.js';
import { Database } from '../storage/database.js';
import { hashOf } from './secrets.js';

const WINDOW_MINUTES = 15;

/** Bounds password guesses, across replicas. A guess is counted before it is checked, so racing gains nothing. */
@Injectable()
export class SignInThrottle {
  constructor(private readonly database: Database) {}

  /** Throws past a limit. Call what it returns if the password was right. */
  async attempt(name: string, address: string): Promise<() => Promise<void>> {
    const { prisma } = this.database;
    // Hashed, because people type passwords into name fields.
    const user = hashOf(name);
    // A stranger meets the first two limits long before locking the user out everywhere.
    const limits = new Map([
      [`${user} ${address}`, 10],
      [address, 100],
      [user, 200],
    ]);
    await prisma.signInAttempts.deleteMany({ where: { until: { lt: new Date() } } });
    for (const [key, limit] of limits) {
      const create = { key, count: 1, until: new Date(Date.now() + WINDOW_MINUTES * 60_000) };
      const { count, until } = await prisma.signInAttempts.upsert({
        where: { key },
        create,
        update: { count: { increment: 1 } },
      });
      if (count > limit) {
        throw new RepeatableRefusal(
          `sign-in ${address}`,
          'limit_exceeded',
          `Too many failed sign-ins. Try again at ${until.toISOString()}.`,
        );
      }
    }
    return async () => {
      for (const key of limits.keys())
        await prisma.signInAttempts.updateMany({ where: { key }, data: { count: { decrement: 1 } } });
    };
  }
}
