import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from '../storage/database.js';
import type { AuditRow } from './audit-row.js';

type Owner = Pick<AuditRow, 'user_name' | 'token' | 'client' | 'via'>;

/** In whose name a job's steps are recorded. A bench names only the job, so it cannot speak for anyone else. */
@Injectable()
export class JobOwners {
  private readonly known = new LRUCache<string, Owner>({ max: 20_000 });

  constructor(private readonly database: Database) {}

  remember({ id, bench, user_name, token, client, via }: AuditRow): void {
    this.known.set(`${String(bench)} ${id}`, { user_name, token, client, via });
  }

  of(bench: string, jobId: string): Owner | undefined {
    return this.known.get(`${bench} ${jobId}`);
  }

  /** For jobs that another gateway started. */
  async load(bench: string, jobIds: string[]): Promise<void> {
    for (const id of new Set(jobIds)) {
      if (this.of(bench, id)) continue;
      const { rows } = await this.database.query<{ owner: Owner }>({
        text: `SELECT json_strip_nulls(to_json(job)) AS owner FROM (
                 SELECT user_name, token, client, via FROM audit_rows WHERE id = $1 AND bench = $2 AND tool IS NOT NULL
               ) job`,
        values: [id, bench],
      });
      this.known.set(`${bench} ${id}`, rows[0]?.owner ?? { via: 'edge' });
    }
  }
}
