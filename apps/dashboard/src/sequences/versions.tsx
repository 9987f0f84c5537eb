import type { ReactNode } from 'react';
import { DataTable } from '../parts/data-table';
import { Section } from '../parts/page';
import { PageLink } from '../parts/page-link';
import { timeText } from '../parts/time';
import { pathOf, SequenceState, type Sequence } from './sequence';

export function Versions({ sequence }: { sequence: Sequence }): ReactNode {
  return (
    <Section title="Versions">
      <DataTable
        rows={sequence.versions}
        keyOf={({ version }) => String(version)}
        columns={{
          Version: (each) =>
            each.version === sequence.version ? (
              <strong aria-current>Version {each.version}</strong>
            ) : (
              <PageLink href={pathOf(each)}>{`Version ${each.version}`}</PageLink>
            ),
          State: ({ state }) => <SequenceState state={state} />,
          By: ({ user }) => user,
          Drafted: ({ createdAt }) => timeText(createdAt),
        }}
        empty={null}
      />
    </Section>
  );
}
