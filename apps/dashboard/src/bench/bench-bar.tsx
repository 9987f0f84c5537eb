import { Group, Paper, Progress, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { START_STREAM, START_SWEEP } from '#contracts/instruments';
import { RUN_SEQUENCE } from '#contracts/sequence-run';
import { cancelJob, extendReservation, resumeBench } from '../api/generated';
import type { Bench } from '../api/types';
import { BenchState, Holder } from '../benches/bench-state';
import { HoldButton } from '../benches/hold-button';
import { useLab } from '../live/lab';
import { ActionButton } from '../parts/action-button';
import { PageLink } from '../parts/page-link';
import { timeText } from '../parts/time';
import { useMe } from '../shell/me';
import { StopButton } from './stop-button';
import { useJobs } from './use-jobs';

/** These report in JSON, which their instrument's panel or their run's page shows. */
const SHOWN_ELSEWHERE: string[] = [START_STREAM, START_SWEEP, RUN_SEQUENCE];

/** Stays in view: who is driving, what is running, and Stop. */
export function BenchBar({ name, bench }: { name: string; bench?: Bench }): ReactNode {
  const { user } = useMe();
  const hold = bench?.hold;
  const client = useLab(({ calls }) => calls?.find((call) => call.user === hold?.user && call.risk)?.client);
  return (
    <Paper className="bench-bar" component="section" aria-label="Who is driving" p="xs" px="sm" shadow="xs">
      <Group wrap="nowrap" align="start" gap="xs">
        <Group gap="4px 16px" mr="auto" mih={36}>
          <Title order={1} className="wrap">
            {name}
          </Title>
          {bench && <BenchState bench={bench} />}
          {bench && <Holder bench={bench} />}
          {hold && client && (
            <Text size="xs" c="dimmed" truncate maw={220} visibleFrom="sm">
              through {client}
            </Text>
          )}
          {bench?.waiting && (
            <Text size="xs" c="dimmed">
              {bench.waiting} waiting
            </Text>
          )}
          <Group gap={6}>
            {bench?.stopped && !bench.readOnly && (
              <ActionButton variant="filled" act={() => resumeBench({ bench: name })}>
                Resume
              </ActionButton>
            )}
            {hold?.user === user && (
              <ActionButton act={() => extendReservation({ id: hold.id, minutes: 30 })}>
                Add 30 min
              </ActionButton>
            )}
            {bench && <HoldButton bench={bench} size="xs" />}
          </Group>
        </Group>
        {!bench?.readOnly && <StopButton bench={name} />}
      </Group>
      {bench && <Jobs bench={name} />}
    </Paper>
  );
}

function Jobs({ bench }: { bench: string }): ReactNode {
  const me = useMe();
  return useJobs(bench)?.map(({ job_id, user, tool = 'a job', startedAt, progress }) => (
    <Group key={job_id} gap="2px 12px" mt={6} fz="xs">
      <span>
        <span className="mono">{tool}</span> by {user} since {timeText(startedAt)}
      </span>
      {!!progress?.total && (
        <Progress w={120} aria-label="Progress" value={(100 * progress.progress) / progress.total} />
      )}
      {tool === RUN_SEQUENCE && <PageLink href={`/runs/${job_id}`}>Follow the run</PageLink>}
      {progress && !SHOWN_ELSEWHERE.includes(tool) && (
        <Text size="xs" c="dimmed" truncate maw={320}>
          {progress.progress}
          {progress.total && ` of ${progress.total}`} {progress.message}
        </Text>
      )}
      {user === me.user && (
        <ActionButton subject={tool} act={() => cancelJob({ job_id })}>
          Cancel
        </ActionButton>
      )}
    </Group>
  ));
}
