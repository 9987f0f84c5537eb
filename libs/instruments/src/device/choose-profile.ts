import type { Profile } from '../profile/profile.js';
import { matchesIdentity } from '../profile/identity.js';
import type { InstrumentConfig } from './instrument-config.js';
import type { KnownProfile, ProfileLibrary } from './profile-library.js';

/** Stands in for the profile of an instrument that has none. */
export const NO_PROFILE: Profile = {
  key: 'scpi_instrument',
  sha256: '',
  manufacturer: '',
  model: '',
  class: '',
  description: '',
  identity: { query: '*IDN?', patterns: [] },
  settings: { timeoutMs: 5000, terminator: '\n', opcQuery: false, initCommands: [], cleanupCommands: [] },
  commands: [],
  sequences: [],
  remarks: [],
};

export interface Choice {
  known?: KnownProfile;
  /** Why the instrument must not be used. */
  refusal?: string;
  remark?: string;
}

/** The profile that bench.yaml names, or else the first that the identity matches. */
export function chooseProfile(
  { profile: key }: InstrumentConfig,
  identity: string,
  library: ProfileLibrary,
): Choice {
  const matching = identity ? library.matching(identity) : undefined;
  if (key === undefined) {
    const remark = 'No profile matches it, so it has no typed tools. draft_profile can add one.';
    return { known: matching, remark: identity && !matching ? remark : undefined };
  }
  const known = library.named(key);
  if (!known) return { refusal: `There is no profile "${key}". list_profiles shows them.` };
  const { profile } = known;
  if (!identity || profile.identity.patterns.length === 0 || matchesIdentity(profile, identity))
    return { known };
  const answer = `It answers as "${identity}"`;
  // A clone may take another maker's commands, but a meter is no supply (P8).
  if (matching?.profile.class && profile.class && matching.profile.class !== profile.class)
    return {
      known,
      refusal: `${answer}, which is a ${matching.profile.key} and no ${key}. Check its address.`,
    };
  return { known, remark: `${answer}, which profile ${key} does not expect.` };
}

/** The fields of an answer to `*IDN?`. */
export function identityFields(identity: string): { manufacturer: string; model: string; serial: string } {
  const [manufacturer = '', model = '', serial = ''] = identity.split(',').map((field) => field.trim());
  return { manufacturer, model, serial: serial === '0' ? '' : serial };
}
