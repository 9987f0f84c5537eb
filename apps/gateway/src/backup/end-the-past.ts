import type { Sql } from '../storage/long-transaction.js';

/** A backup does not know what ended after it was taken. So whatever gave access, or was under way, stops here. */
const STATEMENTS = [
  // Users too, or one who was disabled since could sign in and make a new token.
  'UPDATE users SET suspended = true WHERE removed_at IS NULL',
  // These cannot be reviewed: a refresh token has been replaced since, and the others' work is over.
  `UPDATE tokens SET revoked_at = now()
   WHERE revoked_at IS NULL AND (session OR client IS NOT NULL OR reservation_id IS NOT NULL)`,
  'UPDATE tokens SET suspended = true WHERE revoked_at IS NULL AND expires_at > now()',
  'DELETE FROM oauth_records WHERE grant_id IS NOT NULL',
  'DELETE FROM invitations',
  // An accepted one may have been used since, and would let its call run twice.
  'DELETE FROM confirmations',
  "UPDATE sequence_approvals SET withdrawn_by = 'a restore' WHERE withdrawn_by IS NULL",
  // The next start makes a new key, so no earlier grant or JWT is valid.
  'DELETE FROM signing_keys',
  // A join token may have been used since, and an old deployment would replace what an edge runs now.
  "UPDATE benches SET join_hash = gen_random_uuid(), join_expires_at = now(), deployments = '{}'",
  // An edge has dropped the outcomes that the lost history acknowledged, so its silence no longer means `not_run`.
  'UPDATE benches SET last_instance = NULL',
  `UPDATE reservations SET state = 'ended', end_reason = 'the gateway was restored from a backup',
     ends_at = CASE WHEN state = 'active' THEN greatest(starts_at, least(ends_at, now())) ELSE ends_at END,
     holds = CASE WHEN state = 'active' THEN holds ELSE '[]' END
   WHERE state IN ('active', 'queued') OR (state = 'booked' AND (starts_at <= now() OR kind = 'command'))`,
  `UPDATE jobs SET outcome = 'outcome_unknown', cancelled = true, ended_at = now(),
     text = 'The gateway was restored from a backup that was taken while this job ran.'
   WHERE outcome IS NULL`,
  "UPDATE deliveries SET due_at = NULL, result = 'dropped by a restore' WHERE due_at IS NOT NULL",
];

/** How many of each an admin has to look at. */
export interface Review {
  users: number;
  tokens: number;
  benches: number;
  policies: number;
  profiles: number;
  webhooks: number;
  bookings: number;
}

export async function endThePast(sql: Sql): Promise<Review> {
  for (const statement of STATEMENTS) await sql(statement);
  const [review] = await sql<Review>(`SELECT
    (SELECT count(*)::int FROM users WHERE suspended AND NOT disabled) AS users,
    (SELECT count(*)::int FROM tokens WHERE suspended AND revoked_at IS NULL AND expires_at > now()) AS tokens,
    (SELECT count(*)::int FROM benches WHERE removed_at IS NULL) AS benches,
    (SELECT count(*)::int FROM policies WHERE removed_at IS NULL) AS policies,
    (SELECT count(*)::int FROM profile_drafts WHERE state = 'approved') AS profiles,
    (SELECT count(*)::int FROM webhooks) AS webhooks,
    (SELECT count(*)::int FROM reservations WHERE state = 'booked') AS bookings`);
  return review as Review;
}
