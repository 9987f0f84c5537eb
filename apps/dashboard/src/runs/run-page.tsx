import { Box, Group, Paper, Progress, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { titleOf } from '#sequences/report/content/summary';
import { cancelJob } from '../api/generated';
import { StopButton } from '../bench/stop-button';
import { BenchLink } from '../benches/bench-link';
import { useLab } from '../live/lab';
import { ActionButton } from '../parts/action-button';
import { CrashGuard } from '../parts/crash-guard';
import { Loaded, Page } from '../parts/page';
import { PageLink } from '../parts/page-link';
import { pathOf } from '../sequences/sequence';
import { useMe } from '../shell/me';
import { OperatorPrompt } from './operator-prompt';
import { Reports, RunFacts } from './run-record';
import { Steps } from './steps';
import { useRun, type Run } from './use-run';
import { Headline } from './verdict';

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useRun(id);
  const { data } = query;
  return (
    <Page
      title={data ? printable(titleOf(data)) : 'Run'}
      actions={data && data.verdict !== 'running' && <Reports id={id} />}
    >
      <Loaded query={query}>
        {(run) => (
          <>
            <Group gap="4px 16px" fz="xs">
              <PageLink href={pathOf(run.sequence)}>{`Version ${run.sequence.version}`}</PageLink>
              <BenchLink name={run.bench} />
              <PageLink href={`/runs?sequence=${run.sequence.id}`}>Compare runs</PageLink>
              <PageLink href={`/activity?id=${id}`}>In the history</PageLink>
            </Group>
            {run.verdict === 'running' && <LiveBar run={run} />}
            <CrashGuard>
              {run.current?.prompt && (
                <OperatorPrompt
                  key={run.current.step}
                  id={id}
                  step={run.current.step}
                  prompt={run.current.prompt}
                />
              )}
              <Headline run={run} />
              <Steps steps={run.steps} />
              <RunFacts run={run} />
            </CrashGuard>
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** Stays in view, with both ways to end the run. Neither asks first. */
function LiveBar({ run: { id, bench, operator, current, steps, total_steps } }: { run: Run }): ReactNode {
  const me = useMe();
  const isReadOnly = useLab(({ benches }) => benches?.find(({ name }) => name === bench)?.readOnly);
  const done = Math.max(steps.length, (current?.step ?? 0) - 1);
  return (
    <Paper className="bench-bar" component="section" aria-label="Under way" p="xs" px="sm" shadow="xs">
      <Group gap="xs" wrap="nowrap">
        <Box flex={1} miw={0}>
          <Text truncate mb={4}>
            {current
              ? `Step ${current.step} of ${total_steps}: ${printable(current.name)}`
              : 'Waiting to hear from the bench'}
          </Text>
          <Progress aria-label="Progress" value={(100 * done) / total_steps} />
        </Box>
        {(me.admin || operator === me.user) && (
          <ActionButton size="sm" act={() => cancelJob({ job_id: id })}>
            Abort
          </ActionButton>
        )}
        {!isReadOnly && <StopButton bench={bench} />}
      </Group>
    </Paper>
  );
}
