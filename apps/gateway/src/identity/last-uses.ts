import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Database } from '../storage/database.js';

const STORE_EVERY_MS = 10_000;

/** When each token was last used. It is stored in batches, so that a call writes nothing for it. */
@Injectable()
export class LastUses implements OnModuleDestroy {
  private unstored = new Map<string, number>();
  private readonly timer = setInterval(() => void this.store(), STORE_EVERY_MS).unref();

  constructor(private readonly database: Database) {}

  note(tokenId: string): void {
    this.unstored.set(tokenId, Date.now());
  }

  async store(): Promise<void> {
    const uses = this.unstored;
    if (uses.size === 0) return;
    this.unstored = new Map();
    // Skipping locked rows keeps this from deadlocking with a revocation.
    const text = `
      UPDATE tokens SET last_used_at = greatest(last_used_at, to_timestamp(value::float8 / 1000))
      FROM json_each_text($1) WHERE id = key::uuid
        AND id IN (SELECT id FROM tokens WHERE id = ANY($2::uuid[]) FOR NO KEY UPDATE SKIP LOCKED)`;
    await this.database
      .query({ text, values: [JSON.stringify(Object.fromEntries(uses)), [...uses.keys()]] })
      .catch(() => {
        this.unstored = new Map([...uses, ...this.unstored]);
      });
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    await this.store();
  }
}
