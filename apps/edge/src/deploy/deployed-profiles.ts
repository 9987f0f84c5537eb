import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '#contracts/errors';
import type { ProfileList, ProfileText, ProfileVersion } from '#contracts/link';
import type { Logger } from '#contracts/log';
import type { ProfileLibrary } from '#instruments/device/profile-library';
import type { Profile } from '#instruments/profile/profile';
import { parseProfile } from '#instruments/profile/read-profile';
import type { EdgeState } from '../state/edge-state.js';

interface Checked {
  profile: Profile;
  yaml: string;
}

/** Keeps the bench's copy of the profiles that were approved at the gateway. */
export class DeployedProfiles {
  private inForce: Checked[] = [];
  private wanted: ProfileVersion[] = [];
  /** By hash. One that cannot be read is here without a value, so that it is not asked for again. */
  private readonly received = new Map<string, Checked | undefined>();

  constructor(
    private readonly library: ProfileLibrary,
    private readonly state: EdgeState,
    private readonly log: Logger,
  ) {}

  /** Before the devices' first start. */
  load(): void {
    this.putInForce((this.state.get('approvedProfiles') ?? []).flatMap((text) => this.check(text) ?? []));
  }

  /** Gives the hashes still to ask for. The library changes only once there are none, and all at once. */
  receive(list: ProfileList | undefined, texts: ProfileText[]): string[] {
    this.wanted = list?.profiles ?? this.wanted;
    for (const text of texts) if (!this.received.has(text.sha256)) this.check(text);
    const hashes = new Set(this.wanted.map(({ sha256 }) => sha256));
    for (const sha256 of this.received.keys()) if (!hashes.has(sha256)) this.received.delete(sha256);
    const lacking = [...hashes.difference(this.received)];
    if (lacking.length === 0) this.switchOver();
    return lacking;
  }

  private switchOver(): void {
    // The version before one that cannot be read must not give way to a built-in profile with wider ranges.
    const next = this.wanted.flatMap(
      ({ key, sha256 }) =>
        this.received.get(sha256) ?? this.inForce.find(({ profile }) => profile.key === key) ?? [],
    );
    if (isDeepStrictEqual(textsOf(next), textsOf(this.inForce))) return;
    try {
      this.state.set('approvedProfiles', textsOf(next));
    } catch (error) {
      this.log.error(
        `Cannot store the approved profiles, so the next start has the former ones until it links: ${messageOf(error)}`,
      );
    }
    this.putInForce(next);
    this.log.info(
      { hashes: next.map(({ profile }) => profile.sha256) },
      'The approved profiles have changed',
    );
  }

  private putInForce(profiles: Checked[]): void {
    this.inForce = profiles;
    this.library.setApproved(profiles.map(({ profile }) => profile));
  }

  private check({ sha256, yaml }: ProfileText): Checked | undefined {
    let checked: Checked | undefined;
    try {
      const profile = parseProfile(yaml, 'approved profile');
      if (profile.sha256 !== sha256) throw new Error('its text does not have that hash');
      checked = { profile, yaml };
    } catch (error) {
      this.log.error(`The approved profile ${sha256} is not used: ${messageOf(error)}`);
    }
    this.received.set(sha256, checked);
    return checked;
  }
}

function textsOf(profiles: Checked[]): ProfileText[] {
  return profiles.map(({ profile, yaml }) => ({ sha256: profile.sha256, yaml }));
}
