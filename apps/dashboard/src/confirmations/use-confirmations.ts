import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { listConfirmations } from '../api/generated';
import type { Confirmation } from '../api/types';

/** For those that expire, and for a hidden tab, which has no stream but shows the count in its title. */
const POLL_MS = 10_000;

export function useConfirmations(): UseQueryResult<Confirmation[]> {
  return useQuery({
    queryKey: ['confirmations'],
    queryFn: async () => (await listConfirmations()).confirmations,
    refetchInterval: POLL_MS,
    refetchIntervalInBackground: true,
    staleTime: 1000,
  });
}

export function usePendingCount(): number {
  return useConfirmations().data?.filter(({ state }) => state === 'pending').length ?? 0;
}
