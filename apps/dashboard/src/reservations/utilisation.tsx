import { Group, Progress } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { getUtilisation } from '../api/generated';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Section } from '../parts/page';
import { MINUTE_MS, spanText } from '../parts/time';

export function Utilisation({ names }: { names: string[] }): ReactNode {
  const query = useQuery({ queryKey: ['utilisation'], queryFn: () => getUtilisation() });
  const shown = new Set(names);
  return (
    <Section title="Use in the last 7 days">
      <Loaded query={query}>
        {({ benches }) => (
          <DataTable
            rows={benches
              .filter(({ bench }) => shown.has(bench))
              .sort((a, b) => b.heldPercent - a.heldPercent)}
            keyOf={({ bench }) => bench}
            wide={['Reservations', 'Users', 'Mean wait']}
            columns={{
              Bench: ({ bench }) => bench,
              Held: ({ bench, heldPercent }) => (
                <Group gap="xs" wrap="nowrap">
                  <Progress w={{ base: 80, sm: 200 }} aria-label={`Use of ${bench}`} value={heldPercent} />
                  {heldPercent.toFixed(1)}%
                </Group>
              ),
              Time: ({ heldMinutes }) => spanText(heldMinutes * MINUTE_MS),
              Reservations: ({ reservations }) => reservations,
              Users: ({ users }) => users,
              'Mean wait': ({ meanWaitMinutes }) =>
                meanWaitMinutes !== null && spanText(meanWaitMinutes * MINUTE_MS),
            }}
            empty={<Empty title="Nothing to report" />}
          />
        )}
      </Loaded>
    </Section>
  );
}
