import { EventEmitter } from 'node:events';
import type { ProfileOrigin } from '#contracts/instruments';
import { matchesIdentity } from '../profile/identity.js';
import type { Profile } from '../profile/profile.js';

export interface KnownProfile {
  profile: Profile;
  origin: ProfileOrigin;
}

/** The profiles of one bench. Its own come first, then those approved at the gateway, then the built-in ones. */
export class ProfileLibrary extends EventEmitter<{ change: [] }> {
  private byKey = new Map<string, KnownProfile>();

  constructor(
    private readonly own: Profile[],
    private readonly builtIn: Profile[],
  ) {
    super();
    this.setMaxListeners(0).setApproved([]);
  }

  get all(): KnownProfile[] {
    return [...this.byKey.values()];
  }

  setApproved(approved: Profile[]): void {
    const sources = [
      ['bench', this.own],
      ['approved', approved],
      ['built-in', this.builtIn],
    ] as const;
    this.byKey = new Map();
    for (const [origin, profiles] of sources)
      for (const profile of profiles)
        if (!this.byKey.has(profile.key)) this.byKey.set(profile.key, { profile, origin });
    this.emit('change');
  }

  named(key: string): KnownProfile | undefined {
    return this.byKey.get(key);
  }

  matching(identity: string): KnownProfile | undefined {
    return this.byKey.values().find(({ profile }) => matchesIdentity(profile, identity));
  }
}
