import { Injectable } from '@nestjs/common';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import { Benches } from './benches.js';
import { Links } from './links.js';

/** An edge's restart or a short break is no news. */
const SILENCE_LIMITS = 3;

/** Says when a bench has gone offline and stayed so. */
@Injectable()
export class OfflineWatch {
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(config: GatewayConfig, events: EventBus, benches: Benches, links: Links) {
    events.on('benchLinkChanged', (id) => {
      clearTimeout(this.timers.get(id));
      if (links.anyPresence(id)) return;
      const since = new Date().toISOString();
      const announce = (): void => {
        const name = benches.withId(id)?.name;
        if (name === undefined || links.anyPresence(id)) return;
        const text = `${name} has been offline since ${since}.`;
        events.emit('news', { key: `offline ${id} ${since}`, event: 'offline', benches: [name], text });
      };
      this.timers.set(
        id,
        setTimeout(announce, SILENCE_LIMITS * config.settings.BENCHGATE_LINK_SILENCE_MS).unref(),
      );
    });
  }
}
