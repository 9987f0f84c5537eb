import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { within } from '#contracts/within';
import { log } from '../log.js';
import { Database } from './database.js';
import type { Prisma } from './generated/client.js';

const POLL_MS = 250;
const TRUSTED_FOR_MS = 900;
const CATCH_UP_MS = 3000;
const STALE_TRIES = 20;
const CHANGE_LOCK = 0x6267_0002;

export type Transaction = Prisma.TransactionClient;

interface Follower {
  table: string;
  seen: bigint;
  load: (since: bigint) => Promise<() => void>;
}

/**
 * Keeps what calls depend on in memory, so that a warm call reads no database. The copy is trusted only
 * while Postgres has confirmed it within the last second (P6).
 */
@Injectable()
export class Mirror implements OnModuleInit, OnApplicationShutdown {
  /** Awaited before a change is reported as made. */
  afterChange?: () => Promise<unknown>;
  private readonly followers: Follower[] = [];
  private confirmedAt = -Infinity;
  private running?: Promise<void>;
  private next?: Promise<void>;
  private changes: Promise<unknown> = Promise.resolve();
  private poller?: NodeJS.Timeout;
  private reachable = true;

  constructor(private readonly database: Database) {}

  /** `apply` gets the changed rows, possibly more than once. All tables are applied in one turn. */
  follow<Row>(
    table: string,
    load: (changed: { where: { revision: { gt: bigint } } }) => Promise<Row[]>,
    apply: (rows: Row[]) => void,
  ): void {
    this.followers.push({
      table,
      seen: 0n,
      load: async (since) => {
        const rows = await load({ where: { revision: { gt: since } } });
        return () => apply(rows);
      },
    });
  }

  get fresh(): boolean {
    return performance.now() - this.confirmedAt < TRUSTED_FOR_MS;
  }

  /** Resolves once everything committed before this moment is in memory. */
  async catchUp(): Promise<void> {
    const synced = this.sync().then(
      () => true,
      () => false,
    );
    if (await within(CATCH_UP_MS, synced, () => false)) return;
    throw new BenchgateError(
      'unavailable',
      'The gateway cannot reach its database, so nothing was run. Try again shortly.',
    );
  }

  /**
   * Changes mirrored tables, and resolves once this replica shows the change. Changes run one at a time across
   * all replicas, so what `work` reads stays true until it commits. It may use no other database connection.
   */
  change<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const result = this.changes.then(async () => {
      if (!this.fresh) await this.catchUp();
      const committed = await this.commit(work);
      // The change stands even if Postgres goes away now, and then nothing trusts the memory anyway.
      await this.catchUp().catch(() => (this.confirmedAt = -Infinity));
      return committed;
    });
    this.changes = result.catch(() => undefined);
    return result.then(async (committed) => {
      await this.afterChange?.();
      return committed;
    });
  }

  /** Like `change`, and `work` may decide from memory, which is exactly what the database has while it runs. */
  async changeFromMemory<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    for (let tries = 0; tries < STALE_TRIES; tries++) {
      const done = await this.change(async (transaction) => {
        const rows = await transaction.$queryRaw<
          { table_name: string; revision: bigint }[]
        >`SELECT * FROM revisions`;
        const isCurrent = rows.every(({ table_name, revision }) =>
          this.followers.every(({ table, seen }) => table !== table_name || seen === revision),
        );
        return isCurrent ? { result: await work(transaction) } : undefined;
      });
      if (done) return done.result;
    }
    throw new BenchgateError(
      'unavailable',
      'Too much is changing at once, so nothing was run. Try again shortly.',
    );
  }

  async onModuleInit(): Promise<void> {
    await this.sync();
    this.poller = setInterval(() => void this.poll(), POLL_MS);
  }

  onApplicationShutdown(): void {
    clearInterval(this.poller);
  }

  private async commit<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const progress = { committing: false };
    try {
      return await this.database.prisma.$transaction(
        async (transaction) => {
          await transaction.$executeRaw`SELECT pg_advisory_xact_lock(${CHANGE_LOCK})`;
          const result = await work(transaction);
          progress.committing = true;
          return result;
        },
        { maxWait: 10_000, timeout: 20_000 },
      );
    } catch (error) {
      if (error instanceof BenchgateError) throw error;
      // Memory must not be trusted until it is known whether the change was made.
      this.confirmedAt = -Infinity;
      if (progress.committing)
        throw new BenchgateError(
          'outcome_unknown',
          'The database went away during the commit, so the change may or may not have been made.',
        );
      await this.catchUp();
      throw error;
    }
  }

  private async poll(): Promise<void> {
    if (this.running) return;
    try {
      await this.sync();
      if (!this.reachable) log.warn('The database is back');
      this.reachable = true;
    } catch (error) {
      if (this.reachable)
        log.error({ err: error }, 'Cannot reach the database; calls are refused until it is back');
      this.reachable = false;
    }
  }

  /** One read at a time. Those who ask during it share the next. */
  private sync(): Promise<void> {
    if (!this.running) return (this.running = this.read().finally(() => (this.running = undefined)));
    this.next ??= this.running
      .catch(() => undefined)
      .then(() => {
        this.next = undefined;
        return this.running ?? this.sync();
      });
    return this.next;
  }

  private async read(): Promise<void> {
    const askedAt = performance.now();
    const { rows } = await this.database.query<{ table_name: string; revision: string }>({
      name: 'revisions',
      text: 'SELECT table_name, revision FROM revisions',
    });
    const revisions = new Map(rows.map((row) => [row.table_name, BigInt(row.revision)]));
    const updates = [];
    for (const follower of this.followers) {
      const revision = revisions.get(follower.table) ?? 0n;
      if (revision > follower.seen)
        updates.push({ follower, revision, apply: await follower.load(follower.seen) });
    }
    for (const { follower, revision, apply } of updates) {
      apply();
      follower.seen = revision;
    }
    this.confirmedAt = askedAt;
  }
}
