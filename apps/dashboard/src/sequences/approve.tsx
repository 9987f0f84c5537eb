import { Checkbox, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { approveSequence } from '../api/generated';
import { FormDialog, type Fields } from '../parts/action-form';
import { Notice } from '../parts/status';
import { Remarks } from './remarks';
import { latestOf, type Sequence } from './sequence';

export function Approve({ sequence }: { sequence: Sequence }): ReactNode {
  const { id, version, reviews } = sequence;
  const open = reviews.filter(({ approval, problems }) => approval !== 'holds' && problems.length === 0);
  if (open.length === 0) return null;
  async function approve(fields: Fields): Promise<void> {
    const benches = open
      .filter(({ bench }) => fields.checked('bench').includes(bench))
      .map(({ bench, basis }) => ({ bench, basis }));
    if (benches.length === 0) throw new Error('Choose at least one bench.');
    await approveSequence({ id, version, benches });
  }
  return (
    // The key closes the dialog if a bench changes while it is open.
    <FormDialog
      key={open.map(({ bench, basis }) => bench + basis).join()}
      title={`Approve version ${version}`}
      label="Approve"
      size="lg"
      button={{ variant: 'filled' }}
      act={approve}
    >
      {latestOf(sequence) > version && (
        <Notice tone="warn">
          Version {latestOf(sequence)} is newer. This approves version {version} only.
        </Notice>
      )}
      <Text>
        Whoever may use these benches, an AI too, can then run it there. Its dangerous steps run without a
        further confirmation.
      </Text>
      {open.map((review) => (
        <Stack key={review.bench} gap={6} fz="xs">
          <Checkbox
            name="bench"
            size="sm"
            value={review.bench}
            label={review.bench}
            defaultChecked={open.length === 1}
          />
          <Remarks review={review} />
        </Stack>
      ))}
    </FormDialog>
  );
}
