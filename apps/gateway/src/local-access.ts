import type { INestApplicationContext } from '@nestjs/common';
import { Addresses } from './addresses.js';
import { EventBus } from './events/event-bus.js';
import { FirstUsers, type Seed, type Seeded } from './identity/first-users.js';
import { Benches } from './links/benches.js';
import { Enrolment } from './links/enrolment.js';
import { Links } from './links/links.js';

/** What the process that started a gateway may do without a token. */
export class LocalAccess {
  constructor(private readonly app: INestApplicationContext) {}

  seedUsers(seeds: Seed[], options: { onlyIfNew: boolean }): Promise<Seeded> {
    return this.app.get(FirstUsers).seed(seeds, options);
  }

  /** How an edge on this machine reaches the gateway. It gets a join token unless both sides have its key. */
  async admitEdge(
    benchName: string,
    { hasState }: { hasState: boolean },
  ): Promise<{ gateway: string; join?: string }> {
    const gateway = this.app.get(Addresses).localLink;
    if (hasState && this.app.get(Benches).find(benchName)?.publicKey) return { gateway };
    return { gateway, join: (await this.app.get(Enrolment).invite(benchName, { replace: true })).joinToken };
  }

  /** Resolves once the bench is linked and has published its tools. */
  online(benchName: string): Promise<void> {
    const events = this.app.get(EventBus);
    return new Promise((resolve) => {
      const check = (): void => {
        if (!this.app.get(Links).presence(this.app.get(Benches).named(benchName))) return;
        events.off('benchLinkChanged', check);
        resolve();
      };
      events.on('benchLinkChanged', check);
      check();
    });
  }
}
