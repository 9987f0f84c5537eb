import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { STEP_VERDICTS, type RunHead, type StepRecord } from '#sequences/record';
import { queryClient } from '../api/client';
import { getRun, type GetRunResponse } from '../api/generated';

const STEPS_AT_ONCE = 1000;
const POLL_MS = 300;
const LATE_STEPS_POLL_MS = 2000;

export type Run = GetRunResponse & RunHead & { steps: StepRecord[] };

/** A step never changes once it is recorded, so each reading asks only for those that follow. */
export function useRun(id: string): UseQueryResult<Run> {
  const queryKey = ['runs', id];
  return useQuery({
    queryKey,
    queryFn: async () => {
      const known = queryClient.getQueryData<Run>(queryKey)?.steps ?? [];
      const run = await getRun({ id, steps: 'all', offset: known.length, limit: STEPS_AT_ONCE });
      // The generated type does not know that every verdict has its count.
      return { ...run, counts: run.counts as RunHead['counts'], steps: known.concat(run.steps ?? []) };
    },
    refetchInterval: ({ state: { data, error } }) => data !== undefined && pauseAfter(data, error !== null),
    structuralSharing: false,
    gcTime: 0,
  });
}

function pauseAfter({ verdict, steps, matching_steps = 0, counts }: Run, hasFailed: boolean): number | false {
  if (steps.length < matching_steps) return hasFailed ? POLL_MS : 1;
  if (verdict === 'running') return POLL_MS;
  // After a lost link, the verdict may be here before the last steps.
  const counted = STEP_VERDICTS.reduce((sum, each) => sum + counts[each], 0);
  return steps.length < counted && LATE_STEPS_POLL_MS;
}
