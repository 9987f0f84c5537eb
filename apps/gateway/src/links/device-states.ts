import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Links } from './links.js';
import { Whereabouts, type AtLink } from './whereabouts.js';

const ASK_EVERY_MS = 100;

type States = ReadonlyMap<string, string>;

/** Devices' live states, as JSON by device. Another replica's are fetched only while someone watches. */
@Injectable()
export class DeviceStates {
  private readonly fetch: AtLink<null, [string, string][]>;
  private readonly fetched = new LRUCache<string, { states?: States; askAt: number }>({ max: 100 });

  constructor(
    private readonly links: Links,
    private readonly whereabouts: Whereabouts,
  ) {
    this.fetch = whereabouts.atLink('live states', (id) => [
      ...(links.anyPresence(id)?.link.liveStates ?? []),
    ]);
  }

  async now(benchId: string): Promise<States> {
    return new Map(await this.fetch(benchId, null));
  }

  latest(benchId: string): States | undefined {
    if (this.whereabouts.view(benchId)?.replica === undefined)
      return this.links.anyPresence(benchId)?.link.liveStates;
    const known = this.fetched.get(benchId) ?? { askAt: 0 };
    if (performance.now() < known.askAt) return known.states;
    this.fetched.set(benchId, { ...known, askAt: Infinity });
    void this.now(benchId)
      .catch(() => undefined)
      .then((states) => this.fetched.set(benchId, { states, askAt: performance.now() + ASK_EVERY_MS }));
    return known.states;
  }
}
