import { useQuery } from '@tanstack/react-query';
import { listJobs } from '../api/generated';
import type { RunningJob } from '../api/types';

export const PROGRESS_EVERY_MS = 500;

/** Those that are running on a bench. */
export function useJobs(bench: string): RunningJob[] | undefined {
  return useQuery({
    queryKey: ['jobs', bench],
    queryFn: () => listJobs({ bench }),
    refetchInterval: ({ state }) => (state.data?.jobs.length ? PROGRESS_EVERY_MS : false),
  }).data?.jobs;
}
