import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { Caller } from '../identity/caller.js';
import { Database } from '../storage/database.js';

const CLAIM = `
  WITH old AS (DELETE FROM request_keys WHERE hash IN (
    SELECT hash FROM request_keys WHERE seen_at < now() - interval '1 day' AND hash <> $1 LIMIT 10 FOR UPDATE SKIP LOCKED
  ))
  INSERT INTO request_keys (hash) VALUES ($1) ON CONFLICT DO NOTHING RETURNING hash`;

/** A browser sends a request again by itself when a connection breaks before the answer, perhaps to another replica (P3). */
@Injectable()
export class RequestKeys {
  constructor(private readonly database: Database) {}

  async assertFirst({ user }: Caller, key: string): Promise<void> {
    const { rows } = await this.database
      .query({ text: CLAIM, values: [hash('sha256', `${user.id} ${key}`)] })
      .catch((cause: unknown) => {
        throw new BenchgateError(
          'unavailable',
          'The gateway cannot reach its database, so this request was not run.',
          { cause },
        );
      });
    if (rows.length === 0)
      throw new BenchgateError(
        'outcome_unknown',
        'A request with this Idempotency-Key came before, so this one was not run. The history says how the first ended.',
      );
  }
}
