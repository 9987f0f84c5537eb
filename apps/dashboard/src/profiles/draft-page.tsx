import { Box, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { getProfileDraft } from '../api/generated';
import { useBenchDependentQuery } from '../live/use-bench-dependent-query';
import { Diff } from '../parts/diff';
import { Loaded, Page, Section } from '../parts/page';
import { Notice } from '../parts/status';
import { Facts, Source } from '../parts/text';
import { timeText } from '../parts/time';
import { AffectedInstruments } from './affected-instruments';
import { CommandTable, Lines } from './command-table';
import { Decision } from './decision';
import { DraftState, type Draft } from './draft';

export function DraftPage({ id }: { id: string }): ReactNode {
  const query = useBenchDependentQuery({
    queryKey: ['profiles', 'draft', id],
    queryFn: () => getProfileDraft({ id }),
  });
  return (
    <Page title={query.data?.key ?? 'Profile draft'} actions={query.data && <Decision draft={query.data} />}>
      <Loaded query={query}>
        {(draft) => (
          <>
            <Summary draft={draft} />
            <Section title="Instruments in the lab">
              <AffectedInstruments draft={draft} />
            </Section>
            <Unattended review={draft.review} />
            <Section title="Commands">
              <CommandTable tools={draft.review.tools} />
            </Section>
            {draft.replaces && (
              <Section title={`Changes from the ${draft.replaces.origin} profile`}>
                <Box p="sm" pt={0}>
                  <Diff before={draft.replaces.yaml} after={draft.yaml} />
                </Box>
              </Section>
            )}
            <Section title="YAML">
              <Box p="sm" pt={0}>
                <Source code={draft.yaml} />
              </Box>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ draft }: { draft: Draft }): ReactNode {
  const { about, review, state, decidedBy, decidedAt } = draft;
  const open = review.tools.filter(({ parameters }) => parameters.some(({ unbounded }) => unbounded));
  return (
    <Section title="Draft">
      <Stack p="sm" pt={0} gap="xs">
        <Facts
          facts={{
            State: <DraftState state={state} />,
            Instrument: printable(`${about.manufacturer} ${about.model}`),
            Class: about.class,
            'Tested against': printable(about.testedAgainst ?? 'Not stated'),
            Drafted: `${draft.user}, ${timeText(draft.createdAt)}`,
            Decided: decidedAt && `${String(decidedBy)}, ${timeText(decidedAt)}`,
            Reason: draft.reason && printable(draft.reason),
            'Identity pattern': (
              <Lines lines={review.identity.patterns} none="None: only a bench.yaml that names it uses it" />
            ),
            'SHA-256': <span className="mono">{draft.sha256}</span>,
          }}
        />
        {open.length > 0 && (
          <Notice tone="warn">
            These write a value that has no full range: {open.map(({ name }) => name).join(', ')}.
          </Notice>
        )}
        {!review.safeState && (
          <Notice tone="warn">
            No command switches an output off, so the instrument is left as it is when a hold ends or at a
            Stop.
          </Notice>
        )}
        {review.remarks.length > 0 && <Notice tone="warn">{printable(review.remarks.join('\n'))}</Notice>}
      </Stack>
    </Section>
  );
}

function Unattended({ review }: Pick<Draft, 'review'>): ReactNode {
  const { identity, errorQuery, initCommands, cleanupCommands, safeState } = review;
  return (
    <Section title="Sent without a call">
      <Box p="sm" pt={0}>
        <Facts
          facts={{
            'Identity query': <Lines lines={[identity.query]} />,
            'Error query': (
              <Lines
                lines={errorQuery ? [errorQuery] : []}
                none={errorQuery === false ? 'None, so a rejected write goes unnoticed' : 'The usual one'}
              />
            ),
            'Init commands': <Lines lines={initCommands} none="None" />,
            'Cleanup commands': <Lines lines={cleanupCommands} none="None" />,
            'Safe state': <Lines lines={safeState ?? []} none={safeState ? 'It needs none' : 'None'} />,
          }}
        />
      </Box>
    </Section>
  );
}
