import type { ReactNode } from 'react';
import type { GetSequenceResponse } from '../api/generated';
import { Status, type Tone } from '../parts/status';

/** One version. */
export type Sequence = GetSequenceResponse;
export type Review = Sequence['reviews'][number];

const TONES: Record<Sequence['state'], Tone> = { draft: 'warn', approved: 'good', locked: 'busy' };

export function SequenceState({ state }: Pick<Sequence, 'state'>): ReactNode {
  return <Status tone={TONES[state]}>{state}</Status>;
}

export function pathOf({ id, version }: Pick<Sequence, 'id' | 'version'>): string {
  return `/sequences/${id}?version=${version}`;
}

export function latestOf({ version, versions }: Sequence): number {
  return versions[0]?.version ?? version;
}
