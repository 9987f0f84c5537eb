import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { listSequences, type ListSequencesResponse } from '../api/generated';

const MOST_LISTED = 1000;

export function useSequences(): UseQueryResult<ListSequencesResponse> {
  return useQuery({ queryKey: ['sequences'], queryFn: () => listSequences({ limit: MOST_LISTED }) });
}
