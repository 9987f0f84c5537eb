import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { until, type Scratch } from './scratch.ts';

// Postgres refuses to run as root.
const owner = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** A real Postgres server of the test's own, flushing to disk, on a Unix socket so that no port can clash. */
export class Postgres {
  readonly url: string;
  private readonly folder: string;
  private server?: ChildProcess;

  private constructor(folder: string) {
    this.folder = folder;
    this.url = `postgresql://postgres@localhost/postgres?host=${folder}`;
  }

  static async start(scratch: Scratch): Promise<Postgres> {
    const folder = scratch.folder();
    if (owner) chownSync(folder, owner.uid, owner.gid);
    const flags = ['--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync'];
    execFileSync('initdb', [...flags, join(folder, 'data')], { ...owner, cwd: folder });
    const postgres = new Postgres(folder);
    scratch.defer(() => postgres.stop());
    await postgres.resume();
    return postgres;
  }

  async resume(): Promise<void> {
    const flags = ['-D', join(this.folder, 'data'), '-k', this.folder, '-c', 'listen_addresses='];
    this.server = spawn('postgres', flags, { ...owner, cwd: this.folder, stdio: 'ignore' });
    await until('Postgres', () => this.query('SELECT 1').catch(() => undefined));
  }

  /** Without a shutdown checkpoint, as in a crash. */
  async stop(): Promise<void> {
    const { server } = this;
    this.server = undefined;
    if (server?.kill('SIGQUIT')) await once(server, 'exit');
  }

  async connect(): Promise<Client> {
    const client = new Client(this.url).on('error', () => undefined);
    await client.connect();
    return client;
  }

  async query(sql: string, values?: unknown[]): Promise<any[]> {
    const client = await this.connect();
    try {
      return (await client.query(sql, values)).rows;
    } finally {
      await client.end();
    }
  }
}
