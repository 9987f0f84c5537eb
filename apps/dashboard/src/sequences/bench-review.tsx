import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { Section } from '../parts/page';
import { Notice, Status } from '../parts/status';
import { Facts } from '../parts/text';
import { Remarks } from './remarks';
import type { Review } from './sequence';

export function BenchReview({ review }: { review: Review }): ReactNode {
  const { bench, approval, problems, devices } = review;
  return (
    <Section title={`On ${bench}`} actions={<Standing review={review} />}>
      <Stack p="sm" pt={0} gap="xs" fz="xs">
        {approval === 'outdated' && (
          <Notice tone="warn">
            The bench has changed since this version was approved, so it does not run there.
          </Notice>
        )}
        <Remarks review={review} linksToSource />
        {problems.length === 0 && devices.length > 0 && (
          <>
            <Text size="xs" c="dimmed">
              {approval === 'holds' ? 'The approval holds' : 'An approval would hold'} while these profiles
              and apps stay the same:
            </Text>
            <Facts
              facts={Object.fromEntries(
                devices.map(({ device, kind, version }) => [
                  device,
                  <>
                    {kind}
                    <div className="mono dimmed">{printable(version)}</div>
                  </>,
                ]),
              )}
            />
          </>
        )}
      </Stack>
    </Section>
  );
}

function Standing({ review: { approval, problems } }: { review: Review }): ReactNode {
  if (problems.length > 0) return <Status tone="bad">cannot run</Status>;
  if (approval === 'holds') return <Status tone="good">approved</Status>;
  return <Status tone="warn">{approval ? 'approval outdated' : 'needs approval'}</Status>;
}
