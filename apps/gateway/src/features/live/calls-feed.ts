import { fitsFilter, type HistoryEntry, type HistoryFilter } from '../../audit/history-entry.js';
import type { Feed, Update } from './update.js';

export const CALLS_PER_EVENT = 100;

/** The newest entries that fit a filter. In a flood the older ones are left out; `tail_history` misses none. */
export class CallsFeed implements Feed {
  private unsent = new Map<string, HistoryEntry>();
  private isFirst = true;

  constructor(private readonly filter: HistoryFilter) {}

  take(entry: HistoryEntry): void {
    // Whoever watches pending calls has to hear that one no longer is.
    const { outcome, ...rest } = this.filter;
    if (!fitsFilter(entry, outcome === 'pending' ? rest : this.filter)) return;
    this.unsent.set(entry.id, entry);
    if (this.unsent.size > 2 * CALLS_PER_EVENT)
      this.unsent = new Map(this.newest().map((each) => [each.id, each]));
  }

  next(): Update {
    const calls = this.newest();
    const isNews = this.isFirst || calls.length > 0;
    this.isFirst = false;
    this.unsent.clear();
    return isNews ? { calls } : {};
  }

  private newest(): HistoryEntry[] {
    return [...this.unsent.values()].sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, CALLS_PER_EVENT);
  }
}
