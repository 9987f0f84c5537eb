import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { RepeatableRefusal } from '../audit/omissions.js';
import { GatewayConfig } from '../config.js';
import { rateRefusals } from '../metrics.js';
import type { Credential } from './caller.js';

const BURST_SECONDS = 5;

/** A bucket for each token, which the JWTs that it buys share. */
@Injectable()
export class RateLimits {
  private readonly fullAt = new LRUCache<string, number>({ max: 100_000 });

  constructor(private readonly config: GatewayConfig) {}

  take({ id, rate }: Pick<Credential, 'id' | 'rate'>): void {
    const perSecond = Math.min(rate ?? Infinity, this.config.settings.BENCHGATE_RATE_LIMIT);
    const now = performance.now();
    const fullAt = Math.max(this.fullAt.get(id) ?? 0, now) + 1000 / perSecond;
    if (fullAt - now > BURST_SECONDS * 1000) {
      rateRefusals.inc();
      throw new RepeatableRefusal(
        `rate ${id}`,
        'limit_exceeded',
        `This client may make ${perSecond} requests a second. Nothing was run; slow down.`,
      );
    }
    this.fullAt.set(id, fullAt);
  }
}
