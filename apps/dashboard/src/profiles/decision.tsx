import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { approveProfile, rejectProfile, withdrawProfile } from '../api/generated';
import { ActionButton } from '../parts/action-button';
import { FormDialog } from '../parts/action-form';
import { useMe } from '../shell/me';
import type { Draft } from './draft';

export function Decision({ draft }: { draft: Draft }): ReactNode {
  const { admin } = useMe();
  const { id, key, sha256, state, replaces } = draft;
  const reason = <TextInput name="reason" label="Reason" maxLength={1000} />;
  if (!admin)
    return state === 'pending' && <Text c="dimmed">It does nothing until an admin approves it.</Text>;
  if (state === 'approved')
    return (
      <FormDialog
        title="Withdraw"
        label="Withdraw"
        isDangerous
        act={(fields) => withdrawProfile({ id, reason: fields.optional('reason') })}
      >
        <Text>
          Between holds, its instruments fall back to another profile, whose ranges may be wider, or to none.
        </Text>
        {reason}
      </FormDialog>
    );
  if (state !== 'pending') return null;
  const former = replaces?.origin === 'approved' ? replaces.sha256 : undefined;
  return (
    <>
      <FormDialog
        title="Reject"
        label="Reject"
        act={(fields) => rejectProfile({ id, reason: fields.optional('reason') })}
      >
        {reason}
      </FormDialog>
      {/* The key closes the dialog if another version is approved while it is open. */}
      <ActionButton
        key={former}
        variant="filled"
        warning={`Every bench gets ${key}. Its commands and ranges then decide what reaches the instruments that it matches, so check them against the manual first.`}
        act={() => approveProfile({ id, sha256, replaces: former })}
      >
        Approve
      </ActionButton>
    </>
  );
}
