import { Button, Group } from '@mantine/core';
import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { printable } from '#contracts/printable';
import { listRuns, type ListRunsData } from '../api/generated';
import { BenchLink } from '../benches/bench-link';
import { ChoiceFilter, TextFilter } from '../parts/address-filters';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Page, Section } from '../parts/page';
import { PageLink } from '../parts/page-link';
import { timeText } from '../parts/time';
import { pathOf } from '../sequences/sequence';
import { useSequences } from '../sequences/use-sequences';
import { Comparison } from './comparison';
import { RunVerdict, VERDICTS } from './verdict';

const FILTERS = ['sequence', 'bench', 'serial_number', 'verdict'];
const RUNS_AT_ONCE = 200;

type Filter = NonNullable<ListRunsData['query']>;

export function RunsPage(): ReactNode {
  const [parameters, setParameters] = useSearchParams();
  const filter: Filter = Object.fromEntries(
    [...parameters].filter(([name, value]) => FILTERS.includes(name) && value),
  );
  const { sequence, bench, serial_number } = filter;
  const sequences = useSequences().data?.sequences ?? [];
  return (
    <Page title="Runs">
      <Group gap="xs" align="end" component="search">
        <ChoiceFilter
          name="sequence"
          label="Sequence"
          width={220}
          choices={sequences.map(({ id, name }) => ({ value: id, label: printable(name) }))}
        />
        <TextFilter name="bench" label="Bench" />
        <TextFilter name="serial_number" label="Serial number" width={140} />
        <ChoiceFilter
          name="verdict"
          label="Verdict"
          width={130}
          choices={Object.entries(VERDICTS).map(([value, { label }]) => ({ value, label }))}
        />
        {parameters.size > 0 && <Button onClick={() => setParameters({})}>Clear</Button>}
      </Group>
      {sequence && <Comparison id={sequence} bench={bench} serial_number={serial_number} />}
      <History filter={filter} />
    </Page>
  );
}

function History({ filter }: { filter: Filter }): ReactNode {
  const query = useInfiniteQuery({
    queryKey: ['runs', 'history', filter],
    queryFn: ({ pageParam }) => listRuns({ ...filter, before: pageParam || undefined, limit: RUNS_AT_ONCE }),
    initialPageParam: '',
    getNextPageParam: ({ runs }) => runs[RUNS_AT_ONCE - 1]?.id,
  });
  return (
    <Section
      title="History"
      actions={
        query.hasNextPage && (
          <Button loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
            Add older runs
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {({ pages }) => (
          <DataTable
            rows={pages.flatMap(({ runs }) => runs)}
            keyOf={({ id }) => id}
            wide={['Bench', 'Operator']}
            columns={{
              'Serial number': ({ id, serial_number }) => (
                <PageLink href={`/runs/${id}`}>{serial_number}</PageLink>
              ),
              Verdict: ({ verdict, counts }) => (
                <>
                  <RunVerdict verdict={verdict} />{' '}
                  {!!counts.marginal && <span className="nowrap">({counts.marginal} marginal)</span>}
                </>
              ),
              Sequence: ({ sequence }) => (
                <PageLink href={pathOf(sequence)}>{`${sequence.name}, version ${sequence.version}`}</PageLink>
              ),
              Bench: ({ bench }) => <BenchLink name={bench} />,
              Operator: ({ operator }) => operator,
              Started: ({ started_at }) => timeText(started_at),
            }}
            empty={<Empty title="No runs">An approved sequence is run from its page, or by your AI.</Empty>}
          />
        )}
      </Loaded>
    </Section>
  );
}
