import { Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLab } from '../live/lab';
import { DataTable } from '../parts/data-table';
import { Empty, Loading, Page } from '../parts/page';
import { labelTexts, Status, Tags } from '../parts/status';
import { BenchLink } from './bench-link';
import { BenchState, healthOf, Holder, stateOf } from './bench-state';
import { FirstSteps } from './first-steps';
import { HoldButton } from './hold-button';
import { useBenchSearch } from './search';

export function BenchesPage(): ReactNode {
  const all = useLab((lab) => lab.benches);
  const [found, searchField] = useBenchSearch();
  if (!all || !found)
    return (
      <Page title="Benches">
        <Loading />
      </Page>
    );
  const counts = [...Map.groupBy(all, (bench) => stateOf(bench)[0].toLowerCase())].map(
    ([word, { length }]) => `${length} ${word}`,
  );
  return (
    <Page
      title="Benches"
      actions={
        <>
          <Text size="xs" c="dimmed">
            {counts.join(' · ')}
          </Text>
          {searchField}
        </>
      }
    >
      <FirstSteps benches={all} />
      <Paper>
        <DataTable
          rows={found}
          keyOf={({ name }) => name}
          wide={['Queue', 'Devices', 'Labels', 'Health']}
          columns={{
            Bench: ({ name }) => <BenchLink name={name} />,
            State: (bench) => <BenchState bench={bench} />,
            Holder: (bench) => <Holder bench={bench} />,
            Queue: ({ waiting }) => (waiting ? `${waiting} waiting` : ''),
            Devices: ({ devices }) => devices.map(({ name }) => name).join(', '),
            Labels: ({ labels }) => <Tags items={labelTexts(labels)} />,
            Health: (bench) => {
              const problems = healthOf(bench);
              if (problems.length > 0) return <Status tone="warn">{problems.join(', ')}</Status>;
              return bench.state === 'online' && <span className="dimmed">All ready</span>;
            },
          }}
          actions={(bench) => <HoldButton bench={bench} />}
          empty={
            all.length > 0 ? (
              <Empty title="No bench fits the search" />
            ) : (
              <Empty title="No benches yet">Those that you may use appear here as they join.</Empty>
            )
          }
        />
      </Paper>
    </Page>
  );
}
