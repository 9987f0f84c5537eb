import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Peers, type Topic } from '../replicas/peers.js';
import type { Hold } from './reservation.js';

const SHARE_EVERY_MS = 10_000;

/** A token's last call to a bench. */
export interface LastUse {
  holdId: string;
  reservationId: string;
  at: number;
  /** Once the token has been told that this hold ended: when, and what. */
  told?: { at: number; text: string };
}

interface Release {
  tokenId: string;
  holds: Hold[];
}

export const useKey = (tokenId: string, benchId: string): string => `${tokenId} ${benchId}`;

/** Who was at work on which bench. Every replica knows, since a link may move between two calls. */
@Injectable()
export class BenchUses {
  private readonly uses = new LRUCache<string, LastUse>({ max: 50_000 });
  private readonly news: Topic<[key: string, LastUse | null], void>;
  private readonly releases: Topic<Release, void>;

  constructor(peers: Peers) {
    this.news = peers.topic('use', ([key, use]) => {
      if (!use) this.uses.delete(key);
      else if (use.at >= (this.uses.get(key)?.at ?? 0)) this.uses.set(key, use);
    });
    this.releases = peers.topic('released', (release) => this.forget(release));
    peers.on('met', (to) => this.uses.forEach((use, key) => this.news.tell([key, use], { to })));
  }

  get(key: string): LastUse | undefined {
    return this.uses.get(key);
  }

  set(key: string, use: LastUse | undefined): void {
    this.uses.set(key, use);
    this.news.tell([key, use ?? null]);
  }

  usedAgain(key: string, use: LastUse, now: number): void {
    const isNews = Math.floor(now / SHARE_EVERY_MS) > Math.floor(use.at / SHARE_EVERY_MS);
    use.at = now;
    if (isNews) this.news.tell([key, use]);
  }

  /** The token that released a hold needs no telling. Its user's others do. */
  async released(release: Release): Promise<void> {
    this.forget(release);
    await this.releases.askAll(release);
  }

  private forget({ tokenId, holds }: Release): void {
    for (const { id, benchId } of holds) {
      const key = useKey(tokenId, benchId);
      if (this.uses.get(key)?.holdId === id) this.uses.delete(key);
    }
  }
}
