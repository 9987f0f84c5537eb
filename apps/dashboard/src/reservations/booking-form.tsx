import { Checkbox, NativeSelect, SimpleGrid, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { reserveBench, scheduleMaintenance } from '../api/generated';
import { announce } from '../benches/hold-button';
import { useLab } from '../live/lab';
import { ActionForm, type Fields } from '../parts/action-form';
import { localInput, ZONE } from '../parts/time';
import { useMe } from '../shell/me';
import type { Span } from './span';

export interface Booking extends Span {
  bench?: string;
}

export function BookingForm({ booking, onDone }: { booking: Booking; onDone: () => void }): ReactNode {
  const { admin } = useMe();
  const benches = useLab((lab) => lab.benches)?.filter(({ readOnly }) => !readOnly) ?? [];

  async function book(fields: Fields): Promise<void> {
    // When the clocks go back an hour comes twice, and only the drag knows which was meant.
    const timeOf = (name: keyof Span): number =>
      fields.text(name) === localInput(booking[name]) ? booking[name] : new Date(fields.text(name)).getTime();
    const hasBegun = timeOf('from') === booking.from && booking.from <= Date.now();
    const request = {
      bench: fields.text('bench'),
      start: hasBegun ? undefined : new Date(timeOf('from')).toISOString(),
      until: new Date(timeOf('until')).toISOString(),
      note: fields.optional('note'),
      hands_on: fields.isOn('hands_on'),
    };
    announce(await (fields.isOn('maintenance') ? scheduleMaintenance : reserveBench)(request));
  }

  return (
    <ActionForm label="Book" act={book} onDone={onDone}>
      <NativeSelect
        name="bench"
        label="Bench"
        data={['', ...benches.map(({ name }) => name)]}
        defaultValue={booking.bench}
        required
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs">
        <TextInput
          name="from"
          label="From"
          type="datetime-local"
          defaultValue={localInput(booking.from)}
          required
        />
        <TextInput
          name="until"
          label="Until"
          type="datetime-local"
          defaultValue={localInput(booking.until)}
          required
        />
      </SimpleGrid>
      <Text size="xs" c="dimmed">
        Times are in {ZONE}.
      </Text>
      <TextInput name="note" label="Note for others" maxLength={200} data-autofocus />
      <Checkbox
        name="hands_on"
        label="Hands-on"
        description="The edge lets go of the devices, and refuses all calls."
      />
      {admin && (
        <Checkbox
          name="maintenance"
          label="Maintenance"
          description="Goes ahead of the queue, and may last longer."
        />
      )}
    </ActionForm>
  );
}
