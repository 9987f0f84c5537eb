import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { log } from '../log.js';
import { auditCommitSeconds } from '../metrics.js';
import { Database } from '../storage/database.js';
import { canonicalText, chainHash, TEXT_COLUMNS, type AuditRow } from './audit-row.js';

import { ChainSeals } from './chain-seals.js';

const BATCH_CHARACTERS = 4 * 1024 * 1024;
const BACKLOG_CHARACTERS = 64 * 1024 * 1024;
const UNAWAITED_WITHIN_MS = 20;
const RETRY_MS = 200;

/** Takes a JSON array of rows, each with its place and its hash. */
export const INSERT = `
  INSERT INTO audit_rows (chain, position, id, at, duration_ms, from_edge, hash, ${TEXT_COLUMNS.join()})
  SELECT chain, position, id, to_timestamp(at / 1000), duration_ms, from_edge, decode(hash, 'hex'), ${TEXT_COLUMNS.join()}
  FROM json_to_recordset($1) AS row (chain integer, position bigint, id uuid, at float8, duration_ms float8,
    from_edge boolean, hash text, ${TEXT_COLUMNS.map((column) => `${column} text`).join()})`;

interface Batch {
  rows: string[];
  characters: number;
  lastPosition: number;
  lastHash: string;
  committed?: PromiseWithResolvers<void>;
}

/**
 * Appends rows to this gateway's hash chain, one commit for all that a turn of the event loop produced.
 * A row's place is fixed when it is appended, so a batch whose fate is unknown can simply be sent again.
 */
@Injectable()
export class AuditWriter implements OnModuleInit, OnApplicationShutdown {
  /** The last row appended, and the last that is on disk. */
  position = 0;
  durablePosition = 0;
  onAppend?: (row: AuditRow) => void;
  private chain = 0;
  private hash = '';
  private readonly batches: Batch[] = [];
  private open?: Batch;
  private characters = 0;
  private writing = false;
  private failing = false;
  private closed = false;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly database: Database,
    private readonly seals: ChainSeals,
  ) {}

  /** Whether so much is waiting for the database that nothing new should be started. */
  get full(): boolean {
    return this.characters > BACKLOG_CHARACTERS;
  }

  /** The row rides along with the next commit, or has one of its own shortly. */
  append(row: AuditRow): void {
    const canonical = canonicalText(this.chain, ++this.position, row);
    this.hash = chainHash(this.seals.rowKey, this.hash, canonical);
    if (!this.open || this.open.characters > BATCH_CHARACTERS) {
      this.open = { rows: [], characters: 0, lastPosition: 0, lastHash: '' };
      this.batches.push(this.open);
    }
    this.open.rows.push(`${canonical.slice(0, -1)},"hash":"${this.hash}"}`);
    this.open.characters += canonical.length;
    this.open.lastPosition = this.position;
    this.open.lastHash = this.hash;
    this.characters += canonical.length;
    this.onAppend?.(row);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.write();
    }, UNAWAITED_WITHIN_MS);
  }

  /** Resolves when every row appended so far is on disk. If it rejects, the rows are still written later. */
  commit(): Promise<void> {
    const batch = this.batches.at(-1);
    if (!batch) return Promise.resolve();
    if (this.failing) return Promise.reject(auditUnavailable());
    if (!batch.committed) {
      batch.committed = Promise.withResolvers();
      setImmediate(() => void this.write());
    }
    return batch.committed.promise;
  }

  async onModuleInit(): Promise<void> {
    const { rows } = await this.database.query<{ id: number }>({
      text: 'INSERT INTO audit_chains DEFAULT VALUES RETURNING id',
    });
    this.chain = Number(rows[0]?.id);
    // Before any row, so that a chain without a head is always a sign of loss.
    this.seals.advance({ chain: this.chain, position: 0, hash: '' });
    await this.seals.writeHead();
  }

  async onApplicationShutdown(): Promise<void> {
    await this.commit().catch(() => {
      log.error(
        { rows: this.position - this.durablePosition },
        'Stopping with audit rows that the database did not take',
      );
    });
    this.closed = true;
    await this.seals.writeHead();
  }

  private async write(): Promise<void> {
    const batch = this.batches[0];
    if (!batch || this.writing || this.closed) return;
    this.writing = true;
    if (batch === this.open) this.open = undefined;
    if (await this.insert(batch)) {
      this.batches.shift();
      this.characters -= batch.characters;
      this.durablePosition = batch.lastPosition;
      batch.committed?.resolve();
      this.seals.advance({ chain: this.chain, position: batch.lastPosition, hash: batch.lastHash });
    } else {
      for (const { committed } of this.batches) committed?.reject(auditUnavailable());
      for (const waiting of this.batches) waiting.committed = undefined;
      await sleep(RETRY_MS);
    }
    this.writing = false;
    if (this.failing || !this.timer || this.batches.at(-1)?.committed || this.batches.length > 1)
      void this.write();
  }

  private async insert({ rows }: Batch): Promise<boolean> {
    const statement = this.failing
      ? { text: `${INSERT} ON CONFLICT DO NOTHING` }
      : { text: INSERT, name: 'audit' };
    const startedAt = performance.now();
    try {
      await this.database.query({ ...statement, values: [`[${rows.join()}]`] });
      auditCommitSeconds.observe((performance.now() - startedAt) / 1000);
      this.failing = false;
    } catch (error) {
      if (!this.failing)
        log.error({ err: error }, 'Cannot write the audit history; calls are refused until it works');
      this.failing = true;
    }
    return !this.failing;
  }
}

export function auditUnavailable(): BenchgateError {
  return new BenchgateError(
    'audit_unavailable',
    'The audit history cannot be written, so nothing was run. Try again shortly.',
  );
}
