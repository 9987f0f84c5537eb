import type { ReactNode } from 'react';
import type { GetProfileDraftResponse } from '../api/generated';
import { Status, type Tone } from '../parts/status';

export type Draft = GetProfileDraftResponse;

const TONES: Record<Draft['state'], Tone> = {
  pending: 'warn',
  approved: 'good',
  rejected: 'bad',
  replaced: 'idle',
  withdrawn: 'idle',
};

export function DraftState({ state }: Pick<Draft, 'state'>): ReactNode {
  return <Status tone={TONES[state]}>{state}</Status>;
}
