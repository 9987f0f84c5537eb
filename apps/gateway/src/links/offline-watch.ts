import { Injectable } from '@nestjs/common';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import { Benches } from './benches.js';
import { Whereabouts } from './whereabouts.js';

/** An edge's restart or a short break is no news. */
const SILENCE_LIMITS = 3;

/** Says when a bench has gone offline and stayed so. */
@Injectable()
export class OfflineWatch {
  private readonly timers = new Map<string, NodeJS.Timeout>();

  /** When each bench last linked, which is the same on every replica. */
  private readonly lastLinks = new Map<string, number>();

  constructor(config: GatewayConfig, events: EventBus, benches: Benches, whereabouts: Whereabouts) {
    events.on('benchLinkChanged', (id) => {
      clearTimeout(this.timers.get(id));
      const link = whereabouts.view(id);
      if (link) return void this.lastLinks.set(id, link.since);
      const since = new Date().toISOString();
      const announce = (): void => {
        const name = benches.withId(id)?.name;
        if (name === undefined || whereabouts.view(id)) return;
        const text = `${name} has been offline since ${since}.`;
        events.emit('news', {
          key: `offline ${id} ${this.lastLinks.get(id) ?? since}`,
          event: 'offline',
          benches: [name],
          text,
        });
      };
      this.timers.set(
        id,
        setTimeout(announce, SILENCE_LIMITS * config.settings.BENCHGATE_LINK_SILENCE_MS).unref(),
      );
    });
  }
}
