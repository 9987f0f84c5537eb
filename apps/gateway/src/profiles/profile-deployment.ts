import { Injectable } from '@nestjs/common';
import { EventBus } from '../events/event-bus.js';
import { Benches } from '../links/benches.js';
import type { Link } from '../links/link.js';
import { Links } from '../links/links.js';
import { ApprovedProfiles } from './approved-profiles.js';

/** Whatever an edge asks for, a frame stays well within the link's limit. */
const TEXTS_PER_FRAME = 4;

/** Tells each edge which profiles are approved, and sends it those that it asks for. */
@Injectable()
export class ProfileDeployment {
  constructor(
    private readonly approved: ApprovedProfiles,
    benches: Benches,
    links: Links,
    events: EventBus,
  ) {
    events.on('benchLinked', (id) => {
      const link = links.anyPresence(id)?.link;
      link?.on('wantedProfiles', (hashes) => this.sendTexts(link, hashes));
      this.sendList(link);
    });
    events.on('approvedProfilesChanged', () => {
      for (const { id } of benches.all()) this.sendList(links.anyPresence(id)?.link);
    });
  }

  private sendList(link: Link | undefined): void {
    if (link) link.nextFrame().approvedProfiles = { profiles: [...this.approved.all] };
  }

  /** The edge asks again for the rest. */
  private sendTexts(link: Link, hashes: string[]): void {
    const wanted = new Set(hashes);
    const texts = this.approved.all.filter(({ sha256 }) => wanted.has(sha256));
    link.nextFrame().profileTexts = texts.slice(0, TEXTS_PER_FRAME);
  }
}
