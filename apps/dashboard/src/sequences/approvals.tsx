import type { ReactNode } from 'react';
import { lockSequence, unlockSequence, withdrawApproval } from '../api/generated';
import { BenchLink } from '../benches/bench-link';
import { ActionButton } from '../parts/action-button';
import { DataTable } from '../parts/data-table';
import { Section } from '../parts/page';
import { timeText } from '../parts/time';
import { useMe } from '../shell/me';
import { latestOf, type Sequence } from './sequence';

export function Approvals({ sequence }: { sequence: Sequence }): ReactNode {
  const me = useMe();
  const { id, version, approvals } = sequence;
  if (approvals.length === 0) return null;
  return (
    <Section title="Approvals">
      <DataTable
        rows={approvals}
        keyOf={({ bench }) => bench}
        columns={{
          Bench: ({ bench }) => <BenchLink name={bench} />,
          By: ({ user }) => user,
          When: ({ createdAt }) => timeText(createdAt),
        }}
        actions={({ bench, user }) =>
          (me.admin || user === me.user) && (
            <ActionButton
              subject={`the approval for ${bench}`}
              warning={`Version ${version} no longer starts on ${bench}. A run that has begun goes on.`}
              act={() => withdrawApproval({ id, version, bench })}
            >
              Withdraw
            </ActionButton>
          )
        }
        empty={null}
      />
    </Section>
  );
}

export function LockButton({ sequence }: { sequence: Sequence }): ReactNode {
  const { admin } = useMe();
  const { id, version, state, lockedBy } = sequence;
  if (lockedBy)
    return (
      admin && (
        <ActionButton
          key="unlock"
          warning="It can be edited again, and its earlier approved versions can run again."
          act={() => unlockSequence({ id, version })}
        >
          Unlock
        </ActionButton>
      )
    );
  if (state !== 'approved' || latestOf(sequence) > version) return null;
  return (
    <ActionButton
      key="lock"
      warning={`Version ${version} becomes the last, and the only one that runs. Only an admin can unlock it.`}
      act={() => lockSequence({ id, version })}
    >
      Lock
    </ActionButton>
  );
}
