import { nextEntryId } from '#contracts/entry-id';
import { canonicalText, chainHash, type AuditRow } from '../audit/audit-row.js';
import { INSERT } from '../audit/audit-writer.js';
import type { ChainSeals } from '../audit/chain-seals.js';
import type { Sql } from '../storage/long-transaction.js';

/** A chain of one row, within the restore's own transaction. Resolves with its signed head. */
export async function recordGap(sql: Sql, seals: ChainSeals, backupTakenAt: string): Promise<string> {
  const [made] = await sql<{ id: number }>('INSERT INTO audit_chains DEFAULT VALUES RETURNING id');
  const at = Date.now();
  const row: AuditRow = {
    id: nextEntryId(at),
    at,
    via: 'shell',
    tool: 'history_gap',
    arguments: JSON.stringify({ from: backupTakenAt, until: new Date(at) }),
    outcome: 'ok',
    duration_ms: 0,
    detail: `The gateway was restored from a backup taken at ${backupTakenAt}. What was recorded after that is lost.`,
  };
  const [chain, position] = [Number(made?.id), 1];
  const head = { chain, position, hash: chainHash(seals.rowKey, '', canonicalText(chain, position, row)) };
  await sql(INSERT, [JSON.stringify([{ ...row, ...head }])]);
  return seals.sign('audit-head', head);
}
