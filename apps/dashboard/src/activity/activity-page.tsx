import { Button, Group, Paper, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { getHistory, verifyHistory } from '../api/generated';
import type { Entry } from '../api/types';
import { useAction } from '../api/use-action';
import { CALLS_SHOWN, useLab } from '../live/lab';
import { toQuery, useInterest } from '../live/stream';
import { Loaded, Page } from '../parts/page';
import { Notice } from '../parts/status';
import { useMe } from '../shell/me';
import { CallsTable } from './calls-table';
import { Filters, useFilter, type ActivityFilter } from './filters';

export function ActivityPage(): ReactNode {
  const { admin } = useMe();
  const filter = useFilter();
  const verify = useAction(() => verifyHistory());
  const exportAs = (format: string): string => `/api/v1/audit/export?${toQuery({ ...filter, format })}`;
  return (
    <Page
      title="Activity"
      actions={
        <>
          <Button component="a" download="history.csv" href={exportAs('csv')}>
            Export CSV
          </Button>
          <Button component="a" download="history.jsonl" href={exportAs('jsonl')}>
            JSON Lines
          </Button>
          {admin && (
            <Button loading={verify.isPending} onClick={() => verify.mutate(undefined)}>
              Verify
            </Button>
          )}
        </>
      }
    >
      {verify.error && <Notice tone="bad">{verify.error.message}</Notice>}
      {verify.data && (
        <Notice tone={verify.data.ok ? 'good' : 'bad'}>
          {verify.data.ok
            ? `All ${verify.data.rows.toLocaleString()} rows are as they were written.`
            : verify.data.problems.join('\n')}
        </Notice>
      )}
      <Filters />
      <Calls key={toQuery(filter)} filter={filter} />
    </Page>
  );
}

function Calls({ filter }: { filter: ActivityFilter }): ReactNode {
  const { admin } = useMe();
  const [still, setStill] = useState<{ entries?: Entry[]; before?: string }>();
  const { since, until, ...untimed } = filter;
  // A script's calls stand under it, unless the filter asks for what may be one of them.
  const parent =
    filter.parent ?? ((filter.id ?? filter.tool ?? filter.outcome ?? filter.risk) ? undefined : 'none');
  const page = useQuery({
    queryKey: ['history', filter, still?.before],
    queryFn: () => getHistory({ ...filter, parent, before: still?.before, limit: CALLS_SHOWN }),
    gcTime: 0,
  });
  const isLive = !still && (since ?? until) === undefined;
  useInterest(isLive && page.isSuccess ? { ...untimed, parent, calls: true } : { calls: false });
  const live = useLab(({ calls }) => (isLive ? calls : undefined));
  return (
    <Paper>
      <Loaded query={page}>
        {(stored) => {
          const entries = still?.entries ?? live ?? stored.entries;
          return (
            <>
              <Group gap="xs" p="xs">
                <Text size="xs" c="dimmed" mr="auto">
                  {admin ? "Everyone's" : 'Your'} calls, {isLive ? 'as they happen' : 'not updating'}
                </Text>
                {isLive && <Button onClick={() => setStill({ entries })}>Pause</Button>}
                {still && <Button onClick={() => setStill(undefined)}>Newest</Button>}
                {(entries.length >= CALLS_SHOWN || stored.next) && (
                  <Button onClick={() => setStill({ before: entries.at(-1)?.id })}>Older</Button>
                )}
              </Group>
              <CallsTable key={still?.before} entries={entries} />
            </>
          );
        }}
      </Loaded>
    </Paper>
  );
}
