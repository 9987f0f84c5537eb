import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { extendReservation, forceRelease, inviteToBench, releaseBench } from '../api/generated';
import type { Reservation } from '../api/types';
import { ReleaseButton } from '../benches/hold-button';
import { ActionButton } from '../parts/action-button';
import { FormDialog } from '../parts/action-form';
import { useMe } from '../shell/me';

const compact = { size: 'compact-xs' };

export function ReservationActions({
  reservation: { id, state, user, benches },
}: {
  reservation: Reservation;
}): ReactNode {
  const me = useMe();
  const subject = benches.join(', ');
  if (state === 'ended') return null;
  if (user !== me.user)
    return (
      me.admin && (
        <FormDialog
          title={`End the reservation of ${user}`}
          label="End it"
          button={compact}
          isDangerous
          act={(fields) => forceRelease({ id, reason: fields.text('reason') })}
        >
          <TextInput
            name="reason"
            label="Reason"
            description="They are told. A held bench's jobs are stopped, and its safe state runs."
            required
          />
        </FormDialog>
      )
    );
  return (
    <>
      {state !== 'queued' && (
        <ActionButton subject={`on ${subject}`} act={() => extendReservation({ id, minutes: 30 })}>
          Add 30 min
        </ActionButton>
      )}
      <FormDialog
        title="Invite"
        label="Invite"
        button={compact}
        act={(fields) => inviteToBench({ id, user: fields.text('user') })}
      >
        <TextInput
          name="user"
          label="Colleague"
          description="They can use the bench with you, as far as their own access goes."
          required
        />
      </FormDialog>
      {state === 'active' ? (
        <ReleaseButton id={id} benches={subject} />
      ) : (
        <ActionButton
          subject={subject}
          warning="Someone else may then take the time."
          act={() => releaseBench({ id })}
        >
          Give up
        </ActionButton>
      )}
    </>
  );
}
