import { Injectable } from '@nestjs/common';
import { EventBus } from '../events/event-bus.js';
import { Database } from '../storage/database.js';
import { Mirror } from '../storage/mirror.js';
import type { LabProfile } from './built-in-profiles.js';
import { aboutSchema } from './review.js';

export type ApprovedProfile = LabProfile & { id: string };

/** The drafts that are in force, in memory, so that an edge can have them without the database. */
@Injectable()
export class ApprovedProfiles {
  /** The latest approval first, so that it is the one that an instrument takes if several match. */
  all: readonly ApprovedProfile[] = [];

  constructor(
    private readonly database: Database,
    mirror: Mirror,
    events: EventBus,
  ) {
    mirror.follow(
      'profile_drafts',
      () => this.read(),
      (all) => {
        const isSame = all.length === this.all.length && all.every((each, index) => each === this.all[index]);
        this.all = all;
        if (!isSame) events.emit('approvedProfilesChanged');
        events.emit('listChanged', 'profiles');
      },
    );
  }

  private async read(): Promise<ApprovedProfile[]> {
    const { profileDraft } = this.database.prisma;
    const byId = new Map(this.all.map((profile) => [profile.id, profile]));
    const listed = await profileDraft.findMany({
      where: { state: 'approved' },
      select: { id: true },
      orderBy: { revision: 'desc' },
    });
    const unknown = listed.map(({ id }) => id).filter((id) => !byId.has(id));
    for (const { id, key, sha256, yaml, about } of await profileDraft.findMany({
      where: { id: { in: unknown } },
    }))
      byId.set(id, { id, key, sha256, yaml, about: aboutSchema.parse(JSON.parse(about)) });
    return listed.flatMap(({ id }) => byId.get(id) ?? []);
  }
}
