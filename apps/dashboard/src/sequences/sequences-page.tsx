import { Paper } from '@mantine/core';
import type { ReactNode } from 'react';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Page } from '../parts/page';
import { PageLink } from '../parts/page-link';
import { Tags } from '../parts/status';
import { timeText } from '../parts/time';
import { pathOf, SequenceState } from './sequence';
import { SequenceEditor } from './sequence-editor';
import { useSequences } from './use-sequences';

export function SequencesPage(): ReactNode {
  const query = useSequences();
  return (
    <Page title="Sequences" actions={<SequenceEditor />}>
      <Paper>
        <Loaded query={query}>
          {({ sequences }) => (
            <DataTable
              rows={sequences}
              keyOf={({ id }) => id}
              wide={['Approved for', 'By', 'Drafted']}
              columns={{
                Sequence: (sequence) => <PageLink href={pathOf(sequence)}>{sequence.name}</PageLink>,
                Version: ({ version }) => version,
                State: ({ state }) => <SequenceState state={state} />,
                'Approved for': ({ approvals }) => <Tags items={approvals.map(({ bench }) => bench)} />,
                By: ({ user }) => user,
                Drafted: ({ createdAt }) => timeText(createdAt),
              }}
              empty={
                <Empty title="No test sequences">
                  Ask your AI to draft one, or start from the template. It runs once a person has approved it
                  here.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Paper>
    </Page>
  );
}
