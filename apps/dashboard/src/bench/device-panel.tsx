import { Box, SegmentedControl, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { Bench, Device } from '../api/types';
import { deviceTone } from '../benches/bench-state';
import { InstrumentPanel } from '../instruments/instrument-panel';
import { useLab } from '../live/lab';
import { CrashGuard } from '../parts/crash-guard';
import { usePages } from '../parts/data-table';
import { Empty, Section } from '../parts/page';
import { Notice, Status } from '../parts/status';
import { ResultView } from '../tools/result-view';
import { ToolControl } from '../tools/tool-control';
import { fitsSearch, ToolSearch } from '../tools/tool-search';
import { AppPage } from './app-page';

const SEARCH_FROM_TOOLS = 12;

interface Props {
  bench: string;
  status: Bench['devices'][number];
  /** Absent if the viewer may call none of its tools. */
  device?: Device;
}

export function DevicePanel({ bench, status, device }: Props): ReactNode {
  const { name, kind, serial, version, simulated, state, detail, noSafeState } = status;
  const place = `${bench}/${name}`;
  const hasState = useLab(({ states }) => Object.keys(states[place] ?? {}).length > 0);
  const showsPage = device?.page !== undefined && state !== 'offline';
  const views = showsPage ? ['App', 'Controls'] : [device?.instrument ? 'Panel' : 'Controls'];
  if (hasState) views.push('State');
  const [chosen, choose] = useState<string>();
  const view = views.find((each) => each === chosen) ?? views[0];
  const facts = [
    ...(device?.instrument ? [] : [kind, version, serial]),
    simulated && 'simulated',
    noSafeState && 'no safe state',
  ];
  return (
    <Section
      title={name}
      actions={
        <>
          <Text size="xs" c="dimmed" className="wrap">
            {facts.filter(Boolean).join(' · ')}
          </Text>
          <Status tone={deviceTone(state)}>{state.replace('_', '-')}</Status>
          {views.length > 1 && (
            <SegmentedControl aria-label={`View of ${name}`} data={views} value={view} onChange={choose} />
          )}
        </>
      }
    >
      {detail && (
        <Notice tone="warn" m="xs">
          {detail}
        </Notice>
      )}
      <CrashGuard key={view}>
        {device && view === 'App' && <AppPage key={device.page} bench={bench} device={device} />}
        {device?.instrument && view === 'Panel' && (
          <InstrumentPanel bench={bench} device={device} instrument={device.instrument} />
        )}
        {view === 'State' && <LiveState place={place} />}
        {view === 'Controls' && <Controls place={place} device={device} />}
      </CrashGuard>
    </Section>
  );
}

function Controls({ place, device }: { place: string; device?: Device }): ReactNode {
  const [search, setSearch] = useState('');
  const tools = device?.tools ?? [];
  const [shown, pager] = usePages(tools.filter((tool) => fitsSearch(tool, search)));
  return (
    <>
      {tools.length >= SEARCH_FROM_TOOLS && (
        <Box px="sm" pb="xs">
          <ToolSearch value={search} onChange={setSearch} />
        </Box>
      )}
      {shown.map((tool) => (
        <CrashGuard key={tool.name}>
          <ToolControl place={place} tool={tool} />
        </CrashGuard>
      ))}
      {shown.length === 0 && <Empty title="No such tool that you may call" />}
      {pager}
    </>
  );
}

function LiveState({ place }: { place: string }): ReactNode {
  return (
    <Box p="sm" pt={0} fz="xs">
      <ResultView value={useLab(({ states }) => states[place])} />
    </Box>
  );
}
