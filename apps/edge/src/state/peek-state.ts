import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { pathToFileURL } from 'node:url';
import type { Identity } from './edge-state.js';

export interface PeekedState {
  /** Undefined until the edge has joined a gateway. */
  enrolment?: Pick<Identity, 'benchName' | 'address' | 'ca'>;
  configPath?: string;
}

/** Takes no lock, so it neither waits for a running edge nor shuts out one that is starting. */
export function peekState(dataDir: string): PeekedState {
  const url = pathToFileURL(join(dataDir, 'edge.db'));
  url.search = 'immutable=1';
  const database = new DatabaseSync(url, { readOnly: true });
  try {
    const { identity, configPath } = JSON.parse(
      String(
        database.prepare('SELECT json_group_object(name, json(value)) AS json FROM settings').get()?.json,
      ),
    ) as { identity?: Identity; configPath?: string };
    const enrolment = identity && {
      benchName: identity.benchName,
      address: identity.address,
      ca: identity.ca,
    };
    return { enrolment, configPath };
  } finally {
    database.close();
  }
}

/** SQLite keeps this file for as long as the edge holds its lock. An edge that was killed leaves it too. */
export function seemsRunning(dataDir: string): boolean {
  return existsSync(join(dataDir, 'edge.db-journal'));
}
