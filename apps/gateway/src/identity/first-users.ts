import { Injectable } from '@nestjs/common';
import { AuditLog } from '../audit/audit-log.js';
import type { Danger, Role } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';
import { newSecret } from './secrets.js';

const LIFETIME_MS = 90 * 86_400_000;

export interface Seed {
  /** The key under which the token is returned. */
  key: string;
  user: string;
  role: Role;
  admin: boolean;
  danger: Danger;
}

/** The users and tokens that a server prints when it starts. */
@Injectable()
export class FirstUsers {
  constructor(
    private readonly mirror: Mirror,
    private readonly audit: AuditLog,
  ) {}

  async seed(seeds: Seed[], { onlyIfNew }: { onlyIfNew: boolean }): Promise<Record<string, string>> {
    const tokens: Record<string, string> = {};
    await this.mirror.change(async (transaction) => {
      if (onlyIfNew && (await transaction.user.count()) > 0) return;
      for (const { key, user: name, role, admin, danger } of seeds) {
        const user = await transaction.user.upsert({ where: { name }, create: { name, role }, update: {} });
        const { secret, hash } = newSecret('bg_');
        const expiresAt = new Date(Date.now() + LIFETIME_MS);
        await transaction.token.create({
          data: { userId: user.id, name: key, hash, admin, danger, expiresAt },
        });
        tokens[key] = secret;
      }
    });
    if (Object.keys(tokens).length > 0)
      this.audit.note({ via: 'shell' }, 'create_first_tokens', { args: { seeds } });
    return tokens;
  }
}
