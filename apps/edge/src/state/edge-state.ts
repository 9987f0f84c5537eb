import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { DeploymentStatus } from '#contracts/catalog';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { Hold, ProfileText } from '#contracts/link';
import type { Boot } from './boot.js';

const FORMAT_VERSION = 1;

export interface Identity {
  /** The join token's secret, hashed: starting again with the same token does not enrol again. */
  joinHash: string;
  privateKey: string;
  address: string;
  ca: string;
  benchName: string;
  edgeId: string;
  issuer: string;
}

/** What each user of a hold must hear before their next call. */
export interface Surprise {
  text: string;
  heard: [user: string, at: number][];
}

export interface StoredHold {
  generation: number;
  hold?: Hold;
  /** The PC's boot in which the devices were last running under the hold. */
  boot?: Boot;
  /** Why the safe state has yet to run, or to finish. */
  owed?: string;
  failure?: string;
  /** Why writes are refused until a person resumes. */
  stopped?: string;
  stopIds?: string[];
  lastStopAt?: number;
  /** The devices that the last safe state failed on. */
  unsafe?: string[];
  /** The hold that ended last, which the gateway may still believe in. */
  last?: { id: string; cause: string };
  /** By device. */
  untold: Record<string, Surprise>;
}

interface Settings {
  hold: StoredHold;
  configPath: string;
  runs: string[];
  [device: `deployment ${string}`]: DeploymentStatus;
  approvedProfiles: ProfileText[];
  identity: Identity;
  joining: Pick<Identity, 'joinHash' | 'privateKey'>;
}

/** An edge's settings, in an SQLite file whose lock keeps a second edge out of the folder. */
export class EdgeState {
  readonly path: string;
  private readonly database: DatabaseSync;

  constructor(dataDir: string) {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    this.path = join(dataDir, 'edge.db');
    // The file holds the edge's key. Appending nothing creates it for its owner alone.
    appendFileSync(this.path, '', { mode: 0o600 });
    this.database = new DatabaseSync(this.path);
    try {
      this.database.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT');
    } catch (error) {
      this.database.close();
      throw new BenchgateError(
        'invalid_config',
        `Cannot open ${this.path} (${messageOf(error)}). Is another edge running with this --data-dir?`,
      );
    }
    if (Number(this.database.prepare('PRAGMA user_version').get()?.user_version) > FORMAT_VERSION) {
      throw new BenchgateError(
        'invalid_config',
        `${this.path} was written by a newer benchgate. Upgrade this one.`,
      );
    }
    this.database.exec(`
      CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
      PRAGMA user_version = ${FORMAT_VERSION}`);
  }

  get<Name extends keyof Settings>(name: Name): Settings[Name] | undefined {
    const row = this.database.prepare('SELECT value FROM settings WHERE name = ?').get(name);
    return row && (JSON.parse(String(row.value)) as Settings[Name]);
  }

  /** On disk when it returns. */
  set<Name extends keyof Settings>(name: Name, value: Settings[Name]): void {
    this.database.prepare('REPLACE INTO settings VALUES (?, ?)').run(name, JSON.stringify(value));
  }

  close(): void {
    this.database.close();
  }
}
