import { Group } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { getJob, readArtifact, stopStream, type GetJobResponse } from '../api/generated';
import { PROGRESS_EVERY_MS } from '../bench/use-jobs';
import { ActionButton } from '../parts/action-button';
import { Downloads } from '../tools/downloads';
import { Plot } from '../tools/plot';
import { JobCard, type JobProps } from './job-card';
import { caughtUp, NO_SAMPLES, SAMPLES_KEPT, type Samples } from './samples';

interface Followed extends GetJobResponse {
  samples: Samples;
}

export function StreamCard({ job, onClose }: JobProps): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['stream', job.id],
    queryFn: ({ client, queryKey }) => followed(job.id, client.getQueryData<Followed>(queryKey)),
    refetchInterval: ({ state }) => (state.data?.state ?? 'running') === 'running' && PROGRESS_EVERY_MS,
    structuralSharing: false,
    gcTime: 0,
  });
  const kept = data?.samples.kept ?? [];
  const startedAt = Date.parse(data?.startedAt ?? '');
  const gaps = kept.filter(({ value }) => value === null).length;
  return (
    <JobCard
      job={job}
      state={data?.state}
      onClose={onClose}
      stops={<ActionButton act={() => stopStream({ stream_id: job.id })}>Stop stream</ActionButton>}
      problems={[error?.message, data?.state === 'failed' ? data.error?.message : undefined]}
    >
      <Plot
        traces={{ [job.tool.bareName]: kept.map(({ value }) => value) }}
        unit={job.tool.reading?.unit}
        x={{ label: 'time', unit: 's', values: kept.map(({ at }) => (at - startedAt) / 1000) }}
      />
      <Group gap="4px 10px" justify="space-between">
        <span className="dimmed">
          {kept.length === SAMPLES_KEPT && 'The newest '}
          {kept.length.toLocaleString()} samples{gaps > 0 && `, ${gaps} without a value`}
        </span>
        {data?.records && <Downloads id={data.records.artifact_id} bytes={data.records.bytes} />}
      </Group>
    </JobCard>
  );
}

async function followed(job_id: string, before?: Followed): Promise<Followed> {
  const job = await getJob({ job_id });
  const { records } = job;
  const samples = before?.samples ?? NO_SAMPLES;
  if (!records?.bytes || records.bytes === before?.records?.bytes) return { ...job, samples };
  const { artifact_id } = records;
  return { ...job, samples: await caughtUp(samples, (offset) => readArtifact({ artifact_id, offset })) };
}
