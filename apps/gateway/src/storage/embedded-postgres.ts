import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Worker } from 'node:worker_threads';
import type { PoolConfig } from 'pg';
import { BenchgateError } from '#contracts/errors';

export interface EmbeddedPostgres {
  connection: PoolConfig;
  stop(): Promise<void>;
}

export function embeddedFolder(dataDir: string): string {
  return join(dataDir, 'database');
}

/** Postgres in a thread of this process, behind a socket that only this user can open. */
export async function startEmbeddedPostgres(dataDir: string): Promise<EmbeddedPostgres> {
  const lock = lockFolder(dataDir);
  // Not in the data folder, whose path may be too long for a socket.
  const socketFolder = await mkdtemp(join(tmpdir(), 'benchgate-'));
  const socketPath =
    process.platform === 'win32' ? `\\\\.\\pipe\\${basename(socketFolder)}` : join(socketFolder, 'postgres');
  const worker = new Worker(new URL('./embedded-worker.js', import.meta.url), {
    workerData: { folder: embeddedFolder(dataDir), socketPath },
  });
  await once(worker, 'message');
  return {
    // PGlite has a single session, so statements from two connections would interleave.
    connection: { user: 'postgres', ssl: false, max: 1, stream: () => new PathSocket(socketPath) },
    async stop() {
      worker.postMessage('stop');
      await once(worker, 'exit');
      await rm(socketFolder, { recursive: true, force: true });
      lock.close();
    },
  };
}

/** SQLite's is the one file lock in Node that the system releases however the process ends. */
function lockFolder(dataDir: string): DatabaseSync {
  const lock = new DatabaseSync(join(dataDir, 'database.lock'));
  try {
    lock.exec('BEGIN EXCLUSIVE');
    return lock;
  } catch {
    throw new BenchgateError(
      'invalid_config',
      `Another gateway is using ${dataDir}, and its embedded database takes one process at a time. Stop it first; a second gateway needs its own --data-dir.`,
    );
  }
}

/** pg only dials ports and sockets named after ports. */
class PathSocket extends Socket {
  constructor(private readonly path: string) {
    super();
  }

  override connect(): this {
    return super.connect(this.path);
  }
}
