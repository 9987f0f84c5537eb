import { Anchor, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { CallsTable } from '../activity/calls-table';
import { getCapabilities } from '../api/generated';
import type { Bench } from '../api/types';
import { useLab } from '../live/lab';
import { useInterest } from '../live/stream';
import { CrashGuard } from '../parts/crash-guard';
import { Empty, Loaded, Loading, Section, usePageTitle } from '../parts/page';
import { labelTexts, Notice, Tags } from '../parts/status';
import { BenchBar } from './bench-bar';
import { DevicePanel } from './device-panel';

const RECENT_CALLS = 10;

export function BenchPage({ name }: { name: string }): ReactNode {
  usePageTitle(name);
  useInterest({ watch: name, calls: true, bench: name, parent: 'none' });
  const hasHeard = useLab(({ benches }) => benches !== undefined);
  const bench = useLab(({ benches }) => benches?.find((each) => each.name === name));
  if (hasHeard && !bench)
    return (
      <Empty title={`There is no bench ${name}`}>It was removed, or you may use none of its tools.</Empty>
    );
  return (
    <Stack gap="sm">
      <BenchBar name={name} bench={bench} />
      {bench ? (
        <CrashGuard>
          <Body bench={bench} />
        </CrashGuard>
      ) : (
        <Loading />
      )}
    </Stack>
  );
}

function Body({ bench }: { bench: Bench }): ReactNode {
  const { name, state, detail, stopped, stopPending, draining, labels, notes, devices } = bench;
  const capabilities = useQuery({
    queryKey: ['access', 'capabilities', name],
    queryFn: () => getCapabilities({ bench: name }),
    enabled: devices.length > 0,
  });
  return (
    <>
      {state === 'quarantined' && <Notice tone="bad">{detail}</Notice>}
      {state === 'offline' && (
        <Notice tone="warn">Its edge is not linked, so nothing can be called. Check its PC.</Notice>
      )}
      {stopPending && (
        <Notice tone="bad">A Stop has NOT reached it yet. At its PC, run “benchgate edge stop”.</Notice>
      )}
      {stopped && <Notice tone="warn">{stopped}. Writes are refused until a person resumes it.</Notice>}
      {draining !== undefined && (
        <Notice tone="warn">It is drained, so no new hold begins. {draining}</Notice>
      )}
      <Text size="xs" c="dimmed" className="wrap" style={{ whiteSpace: 'pre-wrap' }}>
        <Tags items={labelTexts(labels)} /> {notes}
      </Text>
      {devices.length === 0 ? (
        <Empty title="No devices">
          {state === 'not_joined' ? 'Its edge has not joined yet.' : 'Add them to its bench.yaml.'}
        </Empty>
      ) : (
        <Loaded query={capabilities}>
          {(found) =>
            devices.map((status) => (
              <DevicePanel
                key={status.name}
                bench={name}
                status={status}
                device={found.devices?.find((each) => each.name === status.name)}
              />
            ))
          }
        </Loaded>
      )}
      <Section
        title="Recent calls"
        actions={
          <Anchor component={Link} href={`/activity?bench=${name}`} size="xs">
            All activity
          </Anchor>
        }
      >
        <RecentCalls />
      </Section>
    </>
  );
}

function RecentCalls(): ReactNode {
  const calls = useLab((lab) => lab.calls);
  return calls ? <CallsTable entries={calls.slice(0, RECENT_CALLS)} /> : <Loading />;
}
