import 'reflect-metadata';
import { AuditWriter } from '../../dist/apps/gateway/src/audit/audit-writer.js';
import { ChainSeals } from '../../dist/apps/gateway/src/audit/chain-seals.js';
import { nextEntryId } from '../../dist/libs/contracts/src/entry-id.js';
import { GatewayConfig } from '../../dist/apps/gateway/src/config.js';
import { Database } from '../../dist/apps/gateway/src/storage/database.js';
import { Vault } from '../../dist/apps/gateway/src/storage/vault.js';
import type { Lab } from '../support/lab.ts';

export const YEAR_MS = 365 * 86_400_000;
export const CODES = ['device_error', 'timeout', 'cancelled', 'outcome_unknown'];

/** The same numbers in every run, below `n`. With `skew`, low ones are far more common, as in a real lab. */
export function seededPicker(seed: number): (n: number, skew?: number) => number {
  return (n, skew = 1) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return Math.floor((seed / 2_147_483_647) ** skew * n);
  };
}

/** A year of calls by 200 users to 100 benches and 300 tools, 2% of them failed, through the real writer. */
export async function writeHistory(lab: Lab, rows: number): Promise<void> {
  const config = new GatewayConfig({ dataDir: lab.dataDir }, { DATABASE_URL: lab.postgres.url });
  const database = await Database.open(config);
  const seals = new ChainSeals(config, new Vault(config, database));
  const writer = new AuditWriter(database, seals);
  await seals.onModuleInit();
  await writer.onModuleInit();
  const pick = seededPicker(1);
  const start = Date.now() - YEAR_MS;
  let committing;
  for (let row = 0; row < rows; row += 2) {
    const at = start + Math.floor((row / rows) * YEAR_MS);
    const [id, bench, user] = [nextEntryId(at), `bench-${pick(100, 3)}`, pick(200, 3)];
    const who = {
      user_name: `user-${user}`,
      token: tokenOf(user),
      client: 'client/1.0',
      via: pick(50) ? 'mcp' : 'cli',
    };
    const what = {
      tool: `kind__tool_${pick(300, 3)}`,
      risk: pick(500) ? 'write' : 'dangerous',
      arguments: `{"value":${pick(1000)}}`,
    };
    writer.append({ id, at, bench, device: 'device', serial: '2416001B97', ...who, ...what });
    writer.append({
      id,
      at,
      bench,
      outcome: pick(50) ? 'ok' : CODES[pick(4, 4)],
      duration_ms: 1.5,
      detail: 'null',
      from_edge: true,
    });
    if (row % 10_000 === 0) {
      await committing;
      committing = writer.commit();
    }
  }
  await writer.onApplicationShutdown();
  await database.close();
  await lab.postgres.query('VACUUM ANALYZE audit_rows');
}

export function tokenOf(user: number): string {
  return `00000000-0000-7000-8000-${String(user).padStart(12, '0')}`;
}
