import { useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import { useLab } from './lab';

const SETTLE_MS = 500;

/** Also read again when a bench changes, which may then have taken up another profile or app. */
export function useBenchDependentQuery<Data>(options: UseQueryOptions<Data>): UseQueryResult<Data> {
  const query = useQuery(options);
  const { refetch } = query;
  const benches = useLab((lab) => lab.benches);
  useEffect(() => {
    const timer = setTimeout(() => void refetch({ cancelRefetch: false }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [benches, refetch]);
  return query;
}
