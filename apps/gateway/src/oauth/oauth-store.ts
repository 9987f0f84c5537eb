import { Injectable } from '@nestjs/common';
import type { Adapter, AdapterPayload } from 'oidc-provider';
import { AuditLog } from '../audit/audit-log.js';
import { hashOf } from '../identity/secrets.js';
import { revokeFamilies } from '../identity/token-families.js';
import { DAY_MS } from '../identity/tokens.js';
import { Database } from '../storage/database.js';
import { Mirror } from '../storage/mirror.js';
import { Vault } from '../storage/vault.js';

/** Anyone can register a client, so one that nobody consents to does not stay. */
const UNUSED_CLIENT_MS = DAY_MS;
const USED_CLIENT_MS = 400 * DAY_MS;

/** Calls made side by side each refresh when the access token runs out, which is no theft. */
const REFRESH_LEEWAY_MS = 30_000;

const nothing = (): Promise<undefined> => Promise.resolve(undefined);

/** The authorization server's records, sealed in Postgres. A grant has the id of the token that it stands for. */
@Injectable()
export class OAuthStore {
  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    private readonly mirror: Mirror,
    private readonly audit: AuditLog,
  ) {}

  /** `alreadyUsed` is the error for the loser of a race to use a code. */
  adapter(sort: string, alreadyUsed: () => Error): Adapter {
    const table = this.database.prisma.oauthRecord;
    return {
      // The dashboard's session says who is there. A second one would only get out of step with it.
      upsert: (id, payload, seconds) =>
        sort === 'Session'
          ? nothing()
          : this.put(sort, id, payload, seconds ? seconds * 1000 : UNUSED_CLIENT_MS),
      find: (id) => this.get(sort, id),
      findByUid: nothing,
      findByUserCode: nothing,
      consume: async (id) => {
        // With its siblings, so that a connection goes on from one refresh token only.
        const count = await this.database.prisma.$executeRaw`
          UPDATE oauth_records SET used_at = ${new Date()} WHERE used_at IS NULL
          AND grant_id = (SELECT grant_id FROM oauth_records WHERE key = ${keyOf(sort, id)} AND used_at IS NULL)`;
        if (count === 0 && sort !== 'RefreshToken') throw alreadyUsed();
      },
      destroy: async (id) => {
        if (sort === 'Grant') await this.revoke(id);
        await table.deleteMany({ where: { key: keyOf(sort, id) } });
      },
      revokeByGrantId: async (grantId) => {
        await table.deleteMany({ where: { grantId } });
      },
    };
  }

  async put(sort: string, id: string, payload: AdapterPayload, keptMs: number): Promise<void> {
    const table = this.database.prisma.oauthRecord;
    const key = keyOf(sort, id);
    const data = {
      sealed: await this.vault.seal(JSON.stringify(payload)),
      grantId: payload.grantId,
      expiresAt: new Date(Date.now() + keptMs),
    };
    await table.deleteMany({ where: { expiresAt: { lt: new Date() } } });
    await table.upsert({ where: { key }, create: { key, ...data }, update: data });
  }

  async get(sort: string, id: string): Promise<AdapterPayload | undefined> {
    const row = await this.database.prisma.oauthRecord.findUnique({
      where: { key: keyOf(sort, id), expiresAt: { gt: new Date() } },
    });
    if (!row) return undefined;
    const leeway = sort === 'RefreshToken' ? REFRESH_LEEWAY_MS : 0;
    return {
      ...(JSON.parse(await this.vault.unseal(row.sealed)) as AdapterPayload),
      consumed: (row.usedAt !== null && row.usedAt.getTime() + leeway <= Date.now()) || undefined,
    };
  }

  async keepClient(id: string): Promise<void> {
    const data = { expiresAt: new Date(Date.now() + USED_CLIENT_MS) };
    await this.database.prisma.oauthRecord.updateMany({ where: { key: keyOf('Client', id) }, data });
  }

  private async revoke(id: string): Promise<void> {
    await this.mirror.change((transaction) => revokeFamilies(transaction, [id]));
    const detail = 'Its client signed out, or a code or refresh token of its was used twice.';
    this.audit.note({ via: 'gateway' }, 'revoke_token', { args: { id }, detail });
  }
}

function keyOf(sort: string, id: string): string {
  return hashOf(`${sort} ${id}`);
}
