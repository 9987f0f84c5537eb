import { Injectable } from '@nestjs/common';
import { AuditLog } from '../audit/audit-log.js';
import { Database } from '../storage/database.js';
import type { Danger, Role } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { hashPassword, randomPassword } from './passwords.js';
import { DAY_MS, storeToken } from './tokens.js';
import { endSessions } from './users.js';

const LIFETIME_MS = 366 * DAY_MS;

export interface Seed {
  user: string;
  role: Role;
  /** By the key under which each is returned. */
  tokens: Record<string, { admin: boolean; danger: Danger }>;
}

export interface Seeded {
  tokens: Record<string, string>;
  passwords: Record<string, string>;
}

/** Users made or let back in from the gateway's own shell, each with a new random password and new tokens. */
@Injectable()
export class FirstUsers {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly audit: AuditLog,
  ) {}

  async seed(seeds: Seed[], { onlyIfNew }: { onlyIfNew: boolean }): Promise<Seeded> {
    const seeded: Seeded = { tokens: {}, passwords: {} };
    if (onlyIfNew && (await this.database.prisma.user.count()) > 0) return seeded;
    const entry = this.audit.begin({ via: 'shell' }, 'seed_users', { seeds });
    await entry.commitIntent();
    await this.mirror.change(async (transaction) => {
      if (onlyIfNew && (await transaction.user.count()) > 0) return;
      for (const { user: name, role, tokens } of seeds) {
        const password = (seeded.passwords[name] = randomPassword());
        const data = {
          role,
          passwordHash: await hashPassword(password),
          vouched: true,
          service: false,
          disabled: false,
          suspended: false,
          removedAt: null,
        };
        const { id: userId } = await transaction.user.upsert({
          where: { name },
          create: { name, ...data },
          update: data,
        });
        await endSessions(transaction, userId);
        await transaction.invitation.deleteMany({ where: { userId } });
        for (const [key, scope] of Object.entries(tokens)) {
          const expiresAt = new Date(Date.now() + LIFETIME_MS);
          seeded.tokens[key] = (
            await storeToken(transaction, { ...scope, userId, name: key, expiresAt })
          ).secret;
        }
      }
      await transaction.signInAttempts.deleteMany();
    });
    entry.end('ok');
    return seeded;
  }
}
