import { Box, NativeSelect } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { getSequence } from '../api/generated';
import { Diff } from '../parts/diff';
import { Loaded, Section } from '../parts/page';
import type { Sequence } from './sequence';

/** By default since the last approved version: against the previous one, a change could hide behind a trivial edit. */
export function Changes({ sequence: { id, version, versions, yaml } }: { sequence: Sequence }): ReactNode {
  const [chosen, choose] = useState<number>();
  const others = versions.filter((each) => each.version !== version);
  const earlier = others.filter((each) => each.version < version);
  const base = chosen ?? (earlier.find(({ state }) => state !== 'draft') ?? earlier[0])?.version;
  if (others.length === 0) return null;
  return (
    <Section
      title="Changes"
      actions={
        <NativeSelect
          aria-label="Compare with"
          value={base ?? ''}
          onChange={(event) => choose(Number(event.target.value))}
          data={[
            ...(base === undefined ? [{ value: '', label: 'Compare with…' }] : []),
            ...others.map((each) => ({
              value: String(each.version),
              label: `From version ${each.version} (${each.state})`,
            })),
          ]}
        />
      }
    >
      {base !== undefined && <DiffFrom id={id} version={base} after={yaml} />}
    </Section>
  );
}

function DiffFrom({ id, version, after }: { id: string; version: number; after: string }): ReactNode {
  const query = useQuery({
    queryKey: ['sequence text', id, version],
    queryFn: () => getSequence({ id, version }),
    // A version's text never changes.
    staleTime: 'static',
  });
  return (
    <Box p="sm" pt={0}>
      <Loaded query={query}>{({ yaml }) => <Diff before={yaml} after={after} />}</Loaded>
    </Box>
  );
}
