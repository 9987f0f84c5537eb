import { resolve } from 'node:path';
import type { Logger } from '#contracts/log';
import { enrolledIdentity, type EnrolOptions } from './link/enrol.js';
import { EdgeState, type Identity } from './state/edge-state.js';
import { Journal } from './state/journal.js';

/** Locks an edge's folder, and enrols if need be. An enrolled edge without a journal would report a gap. */
export async function openDataFolder(
  dataDir: string,
  { configPath, log, ...enrolment }: EnrolOptions & { configPath: string; log: Logger },
): Promise<{ state: EdgeState; journal: Journal; identity: Identity }> {
  const state = new EdgeState(dataDir);
  const journal = new Journal(resolve(dataDir, 'journal.jsonl'), log, {
    mustExist: state.get('identity') !== undefined,
  });
  const identity = await enrolledIdentity(state, enrolment);
  state.set('configPath', resolve(configPath));
  return { state, journal, identity };
}
