import { PrismaPg } from '@prisma/adapter-pg';
import { Pool, type PoolConfig, type QueryConfig, type QueryResult, type QueryResultRow } from 'pg';
import { BenchgateError, messageOf } from '#contracts/errors';
import { within } from '#contracts/within';
import type { GatewayConfig } from '../config.js';
import { log } from '../log.js';
import { startEmbeddedPostgres, type EmbeddedPostgres } from './embedded-postgres.js';
import { PrismaClient } from './generated/client.js';
import { longTransaction, type Sql } from './long-transaction.js';
import { migrate } from './migrate.js';

const CLOSE_MS = 3000;
const QUERY_TIMEOUT_MS = 10_000;

const POOL: PoolConfig = {
  application_name: 'benchgate',
  connectionTimeoutMillis: 10_000,
  idleTimeoutMillis: 0,
  keepAlive: true,
};

export class Database {
  readonly prisma: PrismaClient;

  private constructor(
    private readonly pool: Pool,
    private readonly embedded?: EmbeddedPostgres,
  ) {
    this.prisma = new PrismaClient({ adapter: new PrismaPg(pool) });
  }

  /** A backup and a restore must find the database as it is, and open it with `asItIs`. */
  static async open({ settings }: GatewayConfig, { asItIs } = { asItIs: false }): Promise<Database> {
    const embedded = settings.DATABASE_URL ? undefined : await startEmbeddedPostgres(settings.dataDir);
    const pool = new Pool({
      ...POOL,
      ...(embedded?.connection ?? serverConnection(settings.DATABASE_URL)),
      // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the pool awaits it; its types do not say so
      onConnect,
    });
    // Whoever is using a connection gets its error; without these listeners it would also end the process.
    pool.on('error', (error) => log.debug({ err: error }, 'An idle database connection broke'));
    pool.on('connect', (client) => client.on('error', () => undefined));
    try {
      await assertUsable(pool);
      if (!asItIs) await longTransaction(pool, migrate);
    } catch (error) {
      await pool.end();
      await embedded?.stop();
      if (error instanceof BenchgateError) throw error;
      throw new BenchgateError(
        'unavailable',
        `Cannot use the database: ${messageOf(error) || 'connection refused'}`,
      );
    }
    return new Database(pool, embedded);
  }

  /** For what is too hot or too particular for Prisma.  */
  query<Row extends QueryResultRow>(query: QueryConfig): Promise<QueryResult<Row>> {
    // The embedded database's one session would keep a replaced connection's statements.
    return this.pool.query<Row>(this.embedded ? { ...query, name: undefined } : query);
  }

  longTransaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return longTransaction(this.pool, work);
  }

  async close(): Promise<void> {
    const closed = this.prisma.$disconnect().then(() => this.pool.end());
    await within(CLOSE_MS, closed, () => undefined);
    await this.embedded?.stop();
  }
}

/** A commit must be on disk, whatever the default of the server. */
async function onConnect(client: { query(sql: string): Promise<unknown> }): Promise<void> {
  await client.query(`
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET jit = off; SET timezone = 'UTC'`);
}

async function assertUsable(pool: Pool): Promise<void> {
  const { rows } = await pool.query<{ server_encoding: string }>('SHOW server_encoding');
  const encoding = rows[0]?.server_encoding;
  if (encoding !== 'UTF8') {
    throw new BenchgateError(
      'invalid_config',
      `The database's encoding is ${String(encoding)}. Create it with UTF8.`,
    );
  }
}

/** A frozen replica must not keep its locks, and a connection that does not answer is replaced. */
function serverConnection(connectionString?: string): PoolConfig {
  return { connectionString, idle_in_transaction_session_timeout: 15_000, query_timeout: QUERY_TIMEOUT_MS };
}
