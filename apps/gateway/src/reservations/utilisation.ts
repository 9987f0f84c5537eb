import { Injectable } from '@nestjs/common';
import { Database } from '../storage/database.js';

export interface BenchUse {
  benchId: string;
  heldMs: number;
  maintenanceMs: number;
  reservations: number;
  users: number;
  /** Of the reservations that went through the queue. */
  meanWaitMs: number | null;
}

const USE = `
  SELECT bench_id AS "benchId",
    coalesce(sum(ms) FILTER (WHERE kind <> 'maintenance'), 0) AS "heldMs",
    coalesce(sum(ms) FILTER (WHERE kind = 'maintenance'), 0) AS "maintenanceMs",
    count(*)::integer AS reservations, count(DISTINCT user_id)::integer AS users,
    avg(extract(epoch FROM starts_at - created_at)::float8 * 1000) FILTER (WHERE was_queued) AS "meanWaitMs"
  FROM slots JOIN reservations ON id = reservation_id,
    LATERAL (SELECT during * tstzrange($1, $2) AS part) clipped,
    LATERAL (SELECT extract(epoch FROM upper(part) - lower(part))::float8 * 1000 AS ms) measured
  WHERE during && tstzrange($1, $2) AND state <> 'booked' GROUP BY bench_id`;

/** How much of a span of the past each bench was held. */
@Injectable()
export class Utilisation {
  constructor(private readonly database: Database) {}

  async between(since: Date, until: Date): Promise<Map<string, BenchUse>> {
    const { rows } = await this.database.query<BenchUse>({ text: USE, values: [since, until] });
    return new Map(rows.map((row) => [row.benchId, row]));
  }
}
