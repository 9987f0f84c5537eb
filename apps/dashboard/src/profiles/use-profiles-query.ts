import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import { useLab } from '../live/lab';

const SETTLE_MS = 500;

/** Read again when a draft changes, and when a bench does, which may then have taken up a profile. */
export function useProfilesQuery<Data>(name: string, queryFn: () => Promise<Data>): UseQueryResult<Data> {
  const query = useQuery({ queryKey: ['profiles', name], queryFn });
  const { refetch } = query;
  const benches = useLab((lab) => lab.benches);
  useEffect(() => {
    const timer = setTimeout(() => void refetch({ cancelRefetch: false }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [benches, refetch]);
  return query;
}
