import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { PROFILE_ORIGINS, type ProfileOrigin } from '#contracts/instruments';
import { addressOf } from '../../catalog/target-resolver.js';
import type { Caller } from '../../identity/caller.js';
import { ApprovedProfiles } from '../../profiles/approved-profiles.js';
import { builtInProfiles } from '../../profiles/built-in-profiles.js';
import type { About } from '../../profiles/review.js';
import { BenchView } from '../bench-view.js';
import { operation, type Feature } from '../operation.js';

const profileSchema = z.object({
  profile_key: z.string(),
  origin: z.enum(PROFILE_ORIGINS),
  sha256: z.string(),
  manufacturer: z.string(),
  model: z.string(),
  instrument_class: z.string(),
  tested_against: z.string().optional(),
  draft_id: z.string().optional(),
  matched_instruments: z.array(z.string()).describe('Those that use it now.'),
});

type ShownProfile = z.input<typeof profileSchema>;

@Injectable()
export class ProfileDiscovery implements Feature {
  readonly operations = [
    operation({
      name: 'list_profiles',
      description:
        "List the profiles that give instruments their typed tools, with the instruments that use each: built-in ones, approved drafts, and benches' own.",
      permission: 'user',
      route: 'GET /profiles',
      tool: true,
      basic: true,
      input: z.strictObject({}),
      output: z.object({ profiles: z.array(profileSchema) }),
      run: async (caller) => ({ profiles: await this.list(caller) }),
    }),
  ];

  constructor(
    private readonly approved: ApprovedProfiles,
    private readonly view: BenchView,
  ) {}

  private async list(caller: Caller): Promise<ShownProfile[]> {
    const shown = new Map<string, ShownProfile>();
    const add = (origin: ProfileOrigin, key: string, sha256: string, about: About): ShownProfile => {
      const id = `${origin} ${key} ${sha256}`;
      const profile = shown.get(id) ?? {
        profile_key: key,
        origin,
        sha256,
        manufacturer: about.manufacturer,
        model: about.model,
        instrument_class: about.class,
        tested_against: about.testedAgainst,
        matched_instruments: [],
      };
      shown.set(id, profile);
      return profile;
    };
    for (const { key, sha256, about } of await builtInProfiles())
      if (!this.approved.all.some((approved) => approved.key === key)) add('built-in', key, sha256, about);
    for (const { id, key, sha256, about } of this.approved.all)
      add('approved', key, sha256, about).draft_id = id;
    // This also finds a profile that has been replaced, on a bench that is still held or offline.
    for (const placed of this.view.devicesVisibleTo(caller)) {
      const { kind, instrument } = placed.device;
      if (!instrument?.profile) continue;
      const { origin, sha256, testedAgainst } = instrument.profile;
      add(origin, kind, sha256, { ...instrument, testedAgainst }).matched_instruments.push(addressOf(placed));
    }
    return [...shown.values()].sort((a, b) => a.profile_key.localeCompare(b.profile_key, 'en'));
  }
}
