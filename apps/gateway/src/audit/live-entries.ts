import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { log } from '../log.js';
import { Peers, type Topic } from '../replicas/peers.js';
import { AuditHistory } from './audit-history.js';
import type { AuditRow } from './audit-row.js';
import { AuditWriter } from './audit-writer.js';
import type { HistoryEntry } from './history-entry.js';

const ARGUMENT_CHARACTERS = 2000;
const LOOK_UP_AFTER_MS = 50;
const LOOKED_UP_AT_ONCE = 500;

/** Entries as any replica writes them: at the intent, and again at each outcome. It costs nothing while nobody listens. */
@Injectable()
export class LiveEntries {
  private readonly listeners = new Set<(entry: HistoryEntry) => void>();
  private readonly pending = new LRUCache<string, HistoryEntry>({ max: 20_000 });
  private readonly unknown = new Set<string>();
  /** The other replicas that have listeners. */
  private readonly watchers = new Set<string>();
  private readonly watching: Topic<boolean, void>;
  private readonly rows: Topic<AuditRow, void>;

  constructor(
    private readonly writer: AuditWriter,
    private readonly history: AuditHistory,
    peers: Peers,
  ) {
    const noteWatcher = (isWatching: boolean, replica: string): void => {
      this.watchers[isWatching ? 'add' : 'delete'](replica);
      this.tap();
    };
    this.watching = peers.topic('watching', noteWatcher);
    this.rows = peers.topic('row', (row) => this.take(row));
    peers.on('met', (to) => this.watching.tell(this.listeners.size > 0, { to }));
    peers.on('left', (replica) => noteWatcher(false, replica));
  }

  listen(listener: (entry: HistoryEntry) => void): Disposable {
    this.listeners.add(listener);
    this.watching.tell(true);
    this.tap();
    return {
      [Symbol.dispose]: () => {
        this.listeners.delete(listener);
        if (this.listeners.size > 0) return;
        this.watching.tell(false);
        this.tap();
        this.pending.clear();
      },
    };
  }

  private tap(): void {
    const pass = (row: AuditRow): void => {
      this.take(row);
      for (const to of this.watchers) this.rows.tell(row, { to, lossy: true });
    };
    this.writer.onAppend = this.listeners.size + this.watchers.size > 0 ? pass : undefined;
  }

  private take(row: AuditRow): void {
    if (this.listeners.size === 0) return;
    const { id, tool, outcome = 'pending', duration_ms: durationMs = null, detail = null, wire = null } = row;
    const intent = tool === undefined ? this.pending.get(id) : intentOf(row, tool);
    if (intent?.bench !== (row.bench ?? null)) return this.lookUpSoon(id);
    const entry = { ...intent, outcome, durationMs, detail, wire };
    if (outcome === 'pending') this.pending.set(id, entry);
    else this.pending.delete(id);
    for (const listener of this.listeners) listener(entry);
  }

  /** An outcome whose intent came before anyone listened, or that corrects an earlier one. */
  private lookUpSoon(id: string): void {
    if (this.unknown.size === 0) setTimeout(() => void this.lookUp(), LOOK_UP_AFTER_MS).unref();
    if (this.unknown.size < LOOKED_UP_AT_ONCE) this.unknown.add(id);
  }

  private async lookUp(): Promise<void> {
    const ids = [...this.unknown];
    this.unknown.clear();
    try {
      const { entries } = await this.history.page({ ids }, ids.length, 'ASC');
      for (const entry of entries.map(brief)) for (const listener of this.listeners) listener(entry);
    } catch (error) {
      log.debug({ err: error }, 'Cannot look up entries for those who watch');
    }
  }
}

/** Long arguments become null. The history has them. */
export function brief(entry: HistoryEntry): HistoryEntry {
  return JSON.stringify(entry.arguments).length > ARGUMENT_CHARACTERS ? { ...entry, arguments: null } : entry;
}

function intentOf(
  row: AuditRow,
  tool: string,
): Omit<HistoryEntry, 'outcome' | 'durationMs' | 'detail' | 'wire'> {
  const {
    id,
    user_name: user = null,
    token = null,
    client = null,
    via = 'gateway',
    arguments: text = 'null',
  } = row;
  const { bench = null, device = null, serial = null, risk = null, confirmation = null, parent = null } = row;
  const args: unknown = text.length > ARGUMENT_CHARACTERS ? null : JSON.parse(text);
  return {
    id,
    at: new Date(row.at),
    user,
    token,
    client,
    via,
    bench,
    device,
    serial,
    tool,
    risk,
    arguments: args,
    confirmation,
    parent,
  };
}
