import { Button, Group, Modal, SegmentedControl, Stack, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { getTimeline } from '../api/generated';
import { useBenchSearch } from '../benches/search';
import { usePages } from '../parts/data-table';
import { Empty, Loaded, Loading, Page, Section } from '../parts/page';
import { Facts } from '../parts/text';
import { MINUTE_MS, timeText, useMinute, ZONE } from '../parts/time';
import { BookingForm, type Booking } from './booking-form';
import { MyReservations } from './my-reservations';
import { ReservationActions } from './reservation-actions';
import { localTime } from './span';
import { Timeline } from './timeline';
import { Utilisation } from './utilisation';

const DATE = new Intl.DateTimeFormat(undefined, { weekday: 'short', month: 'short', day: 'numeric' });

export function ReservationsPage(): ReactNode {
  const now = useMinute();
  const [found, searchField] = useBenchSearch();
  const [benches, pager] = usePages(found ?? []);
  const [days, setDays] = useState(1);
  const [offset, setOffset] = useState(0);
  const [booking, setBooking] = useState<Booking>();
  const [openId, setOpenId] = useState<string>();
  const view = { from: localTime(now, offset), until: localTime(now, offset + days) };
  const timeline = useQuery({
    queryKey: ['reservations', 'timeline', view],
    queryFn: () =>
      getTimeline({ since: new Date(view.from).toISOString(), until: new Date(view.until).toISOString() }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const open = timeline.data?.reservations.find(({ id }) => id === openId);
  const mayBook = found?.some(({ readOnly }) => !readOnly);
  return (
    <Page
      title="Reservations"
      actions={
        <>
          {searchField}
          {mayBook && (
            <Button variant="filled" onClick={() => setBooking({ from: now, until: now + 60 * MINUTE_MS })}>
              Book a bench
            </Button>
          )}
        </>
      }
    >
      <Section
        title={DATE.formatRange(view.from, view.until - 1)}
        actions={
          <>
            <Text size="xs" c="dimmed" className="wide-only">
              {mayBook && 'Drag to book · '}
              {ZONE}
            </Text>
            <Button.Group data-repeatable>
              <Button onClick={() => setOffset(offset - days)}>Earlier</Button>
              <Button onClick={() => setOffset(0)}>Today</Button>
              <Button onClick={() => setOffset(offset + days)}>Later</Button>
            </Button.Group>
            <SegmentedControl
              aria-label="Span"
              data={['Day', 'Week']}
              value={days === 1 ? 'Day' : 'Week'}
              onChange={(span) => setDays(span === 'Day' ? 1 : 7)}
            />
          </>
        }
      >
        {found?.length === 0 && <Empty title="No benches to show" />}
        {!found && <Loading />}
        {benches.length > 0 && (
          <Loaded query={timeline}>
            {({ reservations }) => (
              <Timeline
                {...{ benches, reservations, view, days }}
                onBook={(bench, span) => setBooking({ bench, ...span })}
                onOpen={({ id }) => setOpenId(id)}
              />
            )}
          </Loaded>
        )}
        {pager}
      </Section>
      <MyReservations />
      <Utilisation names={found?.map(({ name }) => name) ?? []} />
      <Modal opened={booking !== undefined} onClose={() => setBooking(undefined)} title="Book a bench">
        {booking && <BookingForm booking={booking} onDone={() => setBooking(undefined)} />}
      </Modal>
      <Modal
        opened={open !== undefined}
        onClose={() => setOpenId(undefined)}
        title={open?.benches.join(', ')}
      >
        {open && (
          <Stack>
            <Facts
              facts={{
                User: open.user,
                State: open.state,
                Kind: open.handsOn ? 'hands-on' : open.kind,
                From: timeText(open.startsAt ?? ''),
                Until: timeText(open.endsAt ?? ''),
                Note: open.note,
                Guests: open.guests?.join(', '),
                'Ends because': open.endReason,
              }}
            />
            <Group gap="xs" justify="end">
              <ReservationActions reservation={open} />
            </Group>
          </Stack>
        )}
      </Modal>
    </Page>
  );
}
