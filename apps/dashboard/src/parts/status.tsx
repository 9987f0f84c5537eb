import { Box, type BoxProps } from '@mantine/core';
import type { ReactNode } from 'react';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'idle';

interface Toned {
  tone: Tone;
  children: ReactNode;
}

export function Status({ tone, children }: Toned): ReactNode {
  return <span className={`status ${tone}`}>{children}</span>;
}

export function Notice({ tone, ...rest }: Toned & BoxProps): ReactNode {
  return <Box role={tone === 'bad' ? 'alert' : 'status'} className={`notice ${tone}`} {...rest} />;
}

export function Tags({ items }: { items: string[] }): ReactNode {
  return items.map((item) => (
    <span key={item} className="tag">
      {item}
    </span>
  ));
}

export function labelTexts(labels: Record<string, string>): string[] {
  return Object.entries(labels).map((label) => label.join('='));
}

export function Outcome({ outcome }: { outcome: string }): ReactNode {
  // Nothing ran or failed: the same call follows as a dangerous one.
  if (outcome === 'found_dangerous') return <Status tone="idle">rechecked as dangerous</Status>;
  const tones: Record<string, Tone> = {
    ok: 'good',
    pending: 'busy',
    confirmation_required: 'warn',
    cancelled: 'idle',
  };
  return <Status tone={tones[outcome] ?? 'bad'}>{outcome}</Status>;
}
