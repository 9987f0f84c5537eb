import { Progress } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { getSweepStatus, stopSweep } from '../api/generated';
import { PROGRESS_EVERY_MS } from '../bench/use-jobs';
import { ActionButton } from '../parts/action-button';
import { fieldsOf } from '../tools/fields';
import { quantityText } from '../tools/quantity';
import { JobCard, type JobProps } from './job-card';

const JOB_STATES = { running: 'running', completed: 'done', aborted: 'cancelled', error: 'failed' } as const;

export function SweepCard({ job, onClose }: JobProps): ReactNode {
  const { id: sweep_id, tool, progress } = job;
  const { data, error } = useQuery({
    queryKey: ['sweep', sweep_id],
    queryFn: () => getSweepStatus({ sweep_id }),
    refetchInterval: ({ state }) => (state.data?.status ?? 'running') === 'running' && PROGRESS_EVERY_MS,
    gcTime: 0,
  });
  const unit = fieldsOf(tool.inputSchema).find(({ name }) => name === tool.sweeps)?.unit;
  const text = (value?: number | null): string =>
    typeof value === 'number' ? quantityText(value, unit) : '–';
  return (
    <JobCard
      job={job}
      state={data && JOB_STATES[data.status]}
      onClose={onClose}
      stops={
        <>
          <ActionButton act={() => stopSweep({ sweep_id, hold: true })}>Hold here</ActionButton>
          <ActionButton variant="filled" act={() => stopSweep({ sweep_id })}>
            Stop and make safe
          </ActionButton>
        </>
      }
      problems={[error?.message, data?.status === 'error' ? data.error : undefined]}
    >
      <div>
        <span className="readout">{text(data?.current_value)}</span>{' '}
        <span className="dimmed">target {text(data?.target_value)}</span>
      </div>
      {!!progress?.total && (
        <Progress aria-label="Progress" value={(100 * progress.progress) / progress.total} />
      )}
    </JobCard>
  );
}
