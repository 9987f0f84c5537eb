import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { listProfileDrafts, listProfiles } from '../api/generated';
import { useBenchDependentQuery } from '../live/use-bench-dependent-query';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Page, Section } from '../parts/page';
import { PageLink } from '../parts/page-link';
import { Tags } from '../parts/status';
import { timeText } from '../parts/time';
import { DraftState } from './draft';

const INSTRUMENTS_SHOWN = 6;

export function ProfilesPage(): ReactNode {
  return (
    <Page title="Profiles">
      <Section title="Drafts">
        <Drafts />
      </Section>
      <Section title="Available">
        <Available />
      </Section>
    </Page>
  );
}

function Drafts(): ReactNode {
  const query = useQuery({ queryKey: ['profiles', 'drafts'], queryFn: () => listProfileDrafts() });
  return (
    <Loaded query={query}>
      {({ drafts }) => (
        <DataTable
          rows={drafts.toSorted((a, b) => Number(b.state === 'pending') - Number(a.state === 'pending'))}
          keyOf={({ id }) => id}
          wide={['Drafted', 'Decided by']}
          columns={{
            Profile: ({ id, key }) => <DraftLink id={id} name={key} />,
            State: ({ state }) => <DraftState state={state} />,
            By: ({ user }) => user,
            Drafted: ({ createdAt }) => timeText(createdAt),
            'Decided by': ({ decidedBy }) => decidedBy,
          }}
          empty={
            <Empty title="No drafts">
              Give your AI an instrument’s programming manual and the prompt “write_profile”. Its draft
              appears here for an admin to approve.
            </Empty>
          }
        />
      )}
    </Loaded>
  );
}

function Available(): ReactNode {
  const query = useBenchDependentQuery({
    queryKey: ['profiles', 'available'],
    queryFn: () => listProfiles(),
  });
  return (
    <Loaded query={query}>
      {({ profiles }) => (
        <DataTable
          rows={profiles}
          keyOf={({ origin, profile_key, sha256 }) => `${origin} ${profile_key} ${sha256}`}
          wide={['Class', 'Tested against']}
          columns={{
            Profile: ({ draft_id, profile_key }) =>
              draft_id ? <DraftLink id={draft_id} name={profile_key} /> : profile_key,
            Origin: ({ origin }) => <span className="nowrap">{origin}</span>,
            Class: ({ instrument_class }) => instrument_class,
            'Tested against': ({ tested_against = '' }) => (
              <span className="wrap">{printable(tested_against)}</span>
            ),
            'Used by': ({ matched_instruments: ids }) => (
              <>
                <Tags items={ids.slice(0, INSTRUMENTS_SHOWN)} />
                {ids.length > INSTRUMENTS_SHOWN && `and ${ids.length - INSTRUMENTS_SHOWN} more`}
              </>
            ),
          }}
          empty={<Empty title="No profiles" />}
        />
      )}
    </Loaded>
  );
}

function DraftLink({ id, name }: { id: string; name: string }): ReactNode {
  return <PageLink href={`/profiles/${id}`}>{name}</PageLink>;
}
