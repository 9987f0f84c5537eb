import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ReplicaServiceService } from '#contracts/generated/benchgate/replica/v1/replica';
import { within } from '#contracts/within';
import { Addresses } from '../addresses.js';
import { AuditWriter } from '../audit/audit-writer.js';
import { EventBus } from '../events/event-bus.js';
import { CertificateAuthority } from '../identity/certificate-authority.js';
import { Peers } from '../replicas/peers.js';
import { Roster } from '../replicas/roster.js';
import { LinkServer } from './link-server.js';
import { Links } from './links.js';

const CALLS_END_WITHIN_MS = 10_000;
const STORED_WITHIN_MS = 1000;
const LOOK_EVERY_MS = 10;

/** How this gateway joins the other replicas, and gives them its benches when it stops. */
@Injectable()
export class ReplicaDuties {
  constructor(
    private readonly server: LinkServer,
    private readonly links: Links,
    private readonly peers: Peers,
    private readonly roster: Roster,
    private readonly addresses: Addresses,
    private readonly authority: CertificateAuthority,
    private readonly writer: AuditWriter,
    private readonly events: EventBus,
  ) {
    server.serve(ReplicaServiceService, peers.service);
  }

  join(): Promise<void> {
    const benchIds = (): string[] => Array.from(this.links.all(), ([id]) => id);
    return this.roster.join({ address: this.addresses.replica, ca: this.authority.certificate, benchIds });
  }

  /** Each link ends as soon as its own calls have. New calls wait for its edge to link elsewhere. */
  async handOver(): Promise<void> {
    if (!this.peers.areThere) return;
    this.server.refuseNewConnections();
    for (
      const until = performance.now() + CALLS_END_WITHIN_MS;
      performance.now() < until;
      await sleep(LOOK_EVERY_MS)
    ) {
      const all = [...this.links.all()];
      if (all.length === 0) return;
      for (const [id, presence] of all.filter(([, { leaving }]) => !leaving)) {
        presence.leaving = true;
        this.events.emit('benchLinkChanged', id);
      }
      const done = all.filter(([, { callers }]) => callers === 0);
      // The next replica looks in the history for how the calls ended.
      await within<unknown>(
        STORED_WITHIN_MS,
        this.writer.commit().catch(() => undefined),
        () => undefined,
      );
      for (const [, { link }] of done) link.close('the replica is stopping');
    }
    this.links.closeAll('the replica is stopping');
  }
}
