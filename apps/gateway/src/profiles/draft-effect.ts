import type { DeviceDescriptor } from '#contracts/tools';
import { NO_PROFILE } from '#instruments/device/choose-profile';
import type { Reviewed } from './review.js';

export const DRAFT_EFFECTS = [
  'uses',
  'gains',
  'changes_version',
  'taken_over',
  'no_longer_matches',
  'keeps_own',
] as const;

/**
 * What a draft, once approved, does to a device, if anything. An instrument whose profile bench.yaml names is
 * neither taken over nor lost, but the catalogue does not say which those are.
 */
export function effectOn(
  { kind, instrument }: DeviceDescriptor,
  { key, sha256, matched }: Reviewed,
): (typeof DRAFT_EFFECTS)[number] | undefined {
  if (!instrument) return undefined;
  const { profile, identity } = instrument;
  const matches = matched.includes(identity);
  if (kind !== key && !matches) return undefined;
  if (!profile) return kind === key || kind === NO_PROFILE.key ? 'gains' : undefined;
  if (profile.origin === 'bench') return 'keeps_own';
  if (profile.sha256 === sha256) return 'uses';
  if (kind !== key) return 'taken_over';
  return matches || identity === '' ? 'changes_version' : 'no_longer_matches';
}
