import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { LIMITS } from '#contracts/limits';
import { listReservations } from '../api/generated';
import type { Reservation } from '../api/types';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Section } from '../parts/page';
import { labelTexts, Status } from '../parts/status';
import { TimeLeft, timeText } from '../parts/time';
import { useMe } from '../shell/me';
import { ReservationActions } from './reservation-actions';

export function MyReservations(): ReactNode {
  const { user } = useMe();
  const query = useQuery({
    queryKey: ['reservations', user],
    queryFn: () => listReservations({ user, limit: LIMITS.reservationsPerUser }),
  });
  return (
    <Section title="My reservations">
      <Loaded query={query}>
        {({ reservations }) => (
          <DataTable
            rows={reservations}
            keyOf={({ id }) => id}
            wide={['Note']}
            columns={{
              Bench: ({ benches, labels = {}, kinds = [] }) => (
                <span className="nowrap">
                  {benches.join(', ') || ['Any', ...labelTexts(labels), ...kinds].join(' ')}
                </span>
              ),
              State: ({ state }) => (
                <Status tone={state === 'active' ? 'good' : state === 'booked' ? 'busy' : 'warn'}>
                  {state}
                </Status>
              ),
              When: whenOf,
              Note: ({ note, guests, waitingFor }) =>
                [note, guests && `With ${guests.join(', ')}`, waitingFor].filter(Boolean).join(' · '),
            }}
            actions={(reservation) => <ReservationActions reservation={reservation} />}
            empty={
              <Empty title="You have no reservations">
                Your first write to a free bench also holds it for you.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Section>
  );
}

function whenOf({ state, startsAt = '', endsAt = '', position = 1, expectedStart }: Reservation): ReactNode {
  if (state === 'queued')
    return `Number ${position}${expectedStart ? `, from about ${timeText(expectedStart)}` : ''}`;
  return state === 'active' ? <TimeLeft until={endsAt} /> : `${timeText(startsAt)} to ${timeText(endsAt)}`;
}
