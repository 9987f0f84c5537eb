import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { getConfirmation } from '../api/generated';
import { Loaded } from '../parts/page';
import { ConfirmationCard } from './confirmation-card';

export function OneConfirmation({ id, onAccepted }: { id: string; onAccepted?: () => void }): ReactNode {
  const query = useQuery({
    queryKey: ['confirmations', id],
    queryFn: () => getConfirmation({ id }),
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(found) => <ConfirmationCard confirmation={found} onAccepted={onAccepted} />}
    </Loaded>
  );
}
