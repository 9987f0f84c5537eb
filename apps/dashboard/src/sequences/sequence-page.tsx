import { Anchor, Box, Button, Group, NativeSelect, Stack } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { Fragment, useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import { printable } from '#contracts/printable';
import { getSequence } from '../api/generated';
import { useLab } from '../live/lab';
import { useBenchDependentQuery } from '../live/use-bench-dependent-query';
import { Loaded, Page, Section } from '../parts/page';
import { Notice } from '../parts/status';
import { timeText } from '../parts/time';
import { useQueryParameter } from '../parts/use-query-parameter';
import { useMe } from '../shell/me';
import { Approvals, LockButton } from './approvals';
import { Approve } from './approve';
import { BenchReview } from './bench-review';
import { Changes } from './changes';
import { RemarkedSource } from './remarks';
import { latestOf, pathOf, SequenceState, type Sequence } from './sequence';
import { SequenceEditor } from './sequence-editor';
import { StartRun } from './start-run';
import { Versions } from './versions';
import './sequences.css';

export function SequencePage({ id }: { id: string }): ReactNode {
  const mayWrite = useMe().role !== 'viewer';
  const [version, setVersion] = useQueryParameter('version');
  const [bench] = useQueryParameter('bench');
  const query = useBenchDependentQuery<Sequence>({
    queryKey: ['sequences', id, version, bench],
    queryFn: () =>
      getSequence({ id, version: version ? Number(version) : undefined, bench: bench || undefined }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const shown = query.data;
  // Someone else's new version must not take the place of the one that is being reviewed.
  useEffect(() => {
    if (!version && shown && !query.isPlaceholderData) setVersion(String(shown.version));
  });
  return (
    <Page
      title={printable(shown?.name ?? 'Sequence')}
      actions={
        shown && (
          <Fragment key={shown.version}>
            <Button component={Link} href={`/runs?sequence=${shown.id}`}>
              Compare runs
            </Button>
            <SequenceEditor sequence={shown} />
            {mayWrite && <LockButton sequence={shown} />}
            {mayWrite && <Approve sequence={shown} />}
          </Fragment>
        )
      }
    >
      <Loaded query={query}>
        {(sequence) => (
          <Fragment key={sequence.version}>
            <Standing sequence={sequence} />
            <div className="review-columns">
              <Stack gap="sm">
                {mayWrite && <StartRun sequence={sequence} />}
                {sequence.reviews.map((review) => (
                  <BenchReview key={review.bench} review={review} />
                ))}
                <Approvals sequence={sequence} />
                <Versions sequence={sequence} />
              </Stack>
              <Stack gap="sm">
                <Changes sequence={sequence} />
                <Section title="YAML">
                  <Box p="sm" pt={0}>
                    <RemarkedSource sequence={sequence} />
                  </Box>
                </Section>
              </Stack>
            </div>
          </Fragment>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ sequence }: { sequence: Sequence }): ReactNode {
  const { id, version, state, user, client, createdAt, lockedBy } = sequence;
  const latest = latestOf(sequence);
  return (
    <>
      <Group gap="4px 12px">
        <strong>Version {version}</strong>
        <SequenceState state={state} />
        <Box className="dimmed wrap" mr="auto">
          Drafted by {user}
          {client && ` through ${printable(client)}`}, {timeText(createdAt)}
          {lockedBy && `. Locked at version ${latest} by ${lockedBy}`}
        </Box>
        <ReviewedBench />
      </Group>
      {latest > version && (
        <Notice tone="warn">
          This is not the latest:{' '}
          <Anchor component={Link} href={pathOf({ id, version: latest })} inherit underline="always">
            version {latest}
          </Anchor>{' '}
          is newer.
        </Notice>
      )}
    </>
  );
}

/** The gateway reviews only the benches that fit best, and says why another does not when asked. */
function ReviewedBench(): ReactNode {
  const benches = useLab((lab) => lab.benches) ?? [];
  const [bench, setBench] = useQueryParameter('bench');
  return (
    <NativeSelect
      aria-label="Review for"
      value={bench}
      onChange={(event) => setBench(event.target.value)}
      data={[{ value: '', label: 'The benches that fit best' }, ...benches.map(({ name }) => name)]}
    />
  );
}
