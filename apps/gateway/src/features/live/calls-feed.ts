import { LRUCache } from 'lru-cache';
import { fitsFilter, type HistoryEntry, type HistoryFilter } from '../../audit/history-entry.js';
import type { Feed, Update } from './update.js';

export const CALLS_PER_EVENT = 100;

/** The newest entries that fit a filter. In a flood the older ones are left out; `tail_history` misses none. */
export class CallsFeed implements Feed {
  private unsent = new Map<string, HistoryEntry>();
  private readonly sent = new LRUCache<string, true>({ max: 10 * CALLS_PER_EVENT });
  private readonly ended: HistoryEntry[] = [];
  private isFirst = true;

  constructor(private readonly filter: HistoryFilter) {}

  take(entry: HistoryEntry): void {
    if (!fitsFilter(entry, this.filter)) {
      // Whoever watches pending calls has to hear that one no longer is.
      if (this.filter.outcome === 'pending' && !this.unsent.delete(entry.id) && this.sent.delete(entry.id))
        this.ended.push(entry);
      return;
    }
    this.unsent.set(entry.id, entry);
    if (this.unsent.size > 2 * CALLS_PER_EVENT)
      this.unsent = new Map(this.newest().map((each) => [each.id, each]));
  }

  next(): Update {
    const calls = this.newest();
    if (this.filter.outcome === 'pending') for (const { id } of calls) this.sent.set(id, true);
    calls.push(...this.ended.splice(0));
    const isNews = this.isFirst || calls.length > 0;
    this.isFirst = false;
    this.unsent.clear();
    return isNews ? { calls } : {};
  }

  private newest(): HistoryEntry[] {
    return [...this.unsent.values()].sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, CALLS_PER_EVENT);
  }
}
