import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { addBench, clearQuarantine, drainBench, removeBench, undrainBench } from '../api/generated';
import type { Bench } from '../api/types';
import { BenchLink } from '../benches/bench-link';
import { BenchState } from '../benches/bench-state';
import { useBenchSearch } from '../benches/search';
import { ActionButton } from '../parts/action-button';
import { FormDialog } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Empty, Loading, Section } from '../parts/page';
import { Status } from '../parts/status';
import { useMe } from '../shell/me';
import { AddBench, Joining } from './add-bench';

export function Benches(): ReactNode {
  const [benches, searchField] = useBenchSearch();
  return (
    <Section
      title="Benches"
      actions={
        <>
          {searchField}
          <AddBench />
        </>
      }
    >
      {benches ? (
        <DataTable
          rows={benches.toSorted(
            (a, b) => Number(b.state === 'quarantined') - Number(a.state === 'quarantined'),
          )}
          keyOf={({ name }) => name}
          wide={['Edge', 'Why']}
          columns={{
            Bench: ({ name }) => <BenchLink name={name} />,
            State: (bench) => <BenchState bench={bench} />,
            Edge: (bench) => <EdgeVersion bench={bench} />,
            Why: ({ detail, stopped, draining }) => detail ?? stopped ?? draining,
          }}
          actions={(bench) => <BenchActions bench={bench} />}
          empty={<Empty title="No benches to show" />}
        />
      ) : (
        <Loading />
      )}
    </Section>
  );
}

function EdgeVersion({ bench: { edgeVersion } }: { bench: Bench }): ReactNode {
  const { version } = useMe();
  if (edgeVersion === undefined || edgeVersion === version) return edgeVersion;
  return <Status tone="warn">{`${edgeVersion} (gateway: ${version})`}</Status>;
}

function BenchActions({ bench: { name: bench, state, detail, draining } }: { bench: Bench }): ReactNode {
  const button = (children: string) => ({
    size: 'compact-xs',
    children,
    'aria-label': `${children} of ${bench}`,
  });
  return (
    <>
      {state === 'quarantined' && (
        <ActionButton
          subject={`of ${bench}`}
          warning={`${detail ?? ''} Clear it only once someone has checked the bench.`}
          act={() => clearQuarantine({ bench })}
        >
          Clear quarantine
        </ActionButton>
      )}
      {draining === undefined ? (
        <FormDialog
          title={`Drain ${bench}`}
          label="Drain"
          button={{ ...button('Drain'), 'aria-label': `Drain ${bench}` }}
          act={(fields) => drainBench({ bench, reason: fields.text('reason') })}
        >
          <TextInput
            name="reason"
            label="Reason"
            description="The present hold runs out, and no other begins."
          />
        </FormDialog>
      ) : (
        <ActionButton subject={bench} act={() => undrainBench({ bench })}>
          Undrain
        </ActionButton>
      )}
      <FormDialog
        title={`A new key for ${bench}`}
        label="Make a join token"
        button={button('Replace key')}
        isDangerous
        act={() => addBench({ bench, replace: true })}
        result={(added) => <Joining {...added} />}
      >
        <Text>For a new PC, or a lost key. The present edge is cut off at once.</Text>
      </FormDialog>
      <ActionButton
        subject={bench}
        warning="Its link is cut and its reservations end. Its history stays."
        act={() => removeBench({ bench })}
      >
        Remove
      </ActionButton>
    </>
  );
}
