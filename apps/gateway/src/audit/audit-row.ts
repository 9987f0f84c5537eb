import { hash } from 'node:crypto';

/** One row of `audit_rows`, without its place in a chain. */
export interface AuditRow {
  id: string;
  /** Whole milliseconds. */
  at: number;
  user_name?: string;
  token?: string;
  client?: string;
  via?: string;
  bench?: string;
  device?: string;
  serial?: string;
  tool?: string;
  risk?: string;
  arguments?: string;
  /** The id of the confirmation that let a dangerous call through. */
  confirmation?: string;
  /** The id of the job whose step this is. */
  parent?: string;
  outcome?: string;
  duration_ms?: number;
  detail?: string;
  wire?: string;
  from_edge?: boolean;
}

/** The text that a row's hash covers: a JSON object with these keys in this order, less the absent ones. */
export function canonicalText(chain: number, position: number, row: AuditRow): string {
  const canonical: Record<keyof AuditRow | 'chain' | 'position', unknown> = {
    chain,
    position,
    id: row.id,
    at: row.at,
    user_name: row.user_name,
    token: row.token,
    client: row.client,
    via: row.via,
    bench: row.bench,
    device: row.device,
    serial: row.serial,
    tool: row.tool,
    risk: row.risk,
    arguments: row.arguments,
    confirmation: row.confirmation,
    parent: row.parent,
    outcome: row.outcome,
    duration_ms: row.duration_ms,
    detail: row.detail,
    wire: row.wire,
    from_edge: row.from_edge,
  };
  return JSON.stringify(canonical);
}

/**
 * In hex. A chain's first row follows the empty string. The key is not in the database, so whoever can write
 * there still cannot make a row. An HMAC would take twice as long, and extending a hash gives no JSON text.
 */
export function chainHash(key: string, previousHash: string, canonical: string): string {
  return hash('sha256', key + previousHash + canonical);
}

export const TEXT_COLUMNS =
  'user_name token client via bench device serial tool risk arguments confirmation parent outcome detail wire'.split(
    ' ',
  );
