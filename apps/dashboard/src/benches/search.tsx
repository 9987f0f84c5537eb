import { TextInput } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { useRef, type ReactNode } from 'react';
import type { Bench } from '../api/types';
import { useLab } from '../live/lab';
import { labelTexts } from '../parts/status';
import { useQueryParameter } from '../parts/use-query-parameter';
import { stateOf } from './bench-state';

/** The benches that have every word of the search, and its field. */
export function useBenchSearch(): [found: Bench[] | undefined, field: ReactNode] {
  const benches = useLab((lab) => lab.benches);
  const [search, setSearch] = useQueryParameter('q');
  const field = useRef<HTMLInputElement>(null);
  useHotkeys([['/', () => field.current?.focus()]]);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return [
    benches?.filter((bench) => words.every((word) => wordsOf(bench).includes(word))),
    <TextInput
      key="search"
      ref={field}
      type="search"
      aria-label="Search benches"
      placeholder="Name, label, device, holder"
      leftSection={<IconSearch size={14} />}
      w={250}
      value={search}
      onChange={(event) => setSearch(event.target.value)}
    />,
  ];
}

function wordsOf(bench: Bench): string {
  const devices = bench.devices.flatMap(({ name, kind, serial }) => [name, kind, serial]);
  return [bench.name, stateOf(bench)[0], bench.hold?.user, ...labelTexts(bench.labels), ...devices]
    .join(' ')
    .toLowerCase();
}
