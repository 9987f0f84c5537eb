import { Checkbox, NativeSelect, Text, TextInput } from '@mantine/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  addUser,
  inviteUser,
  listUsers,
  reinstate,
  removeUser,
  updateUser,
  vouchForUser,
  type ListUsersResponse,
} from '../api/generated';
import { ActionButton } from '../parts/action-button';
import { FormDialog, type Fields } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Section } from '../parts/page';
import { Status, Tags } from '../parts/status';
import { Copyable } from '../parts/text';
import { useMe } from '../shell/me';

type User = ListUsersResponse['users'][number];

const ROLES = ['engineer', 'viewer', 'admin'];
const TONES = {
  active: 'good',
  invited: 'busy',
  unvouched: 'warn',
  suspended: 'warn',
  disabled: 'idle',
} as const;

const roleIn = (fields: Fields): User['role'] => fields.text('role') as User['role'];

export function useUsers(): UseQueryResult<User[]> {
  return useQuery({ queryKey: ['access', 'users'], queryFn: async () => (await listUsers()).users });
}

export function Users(): ReactNode {
  const query = useUsers();
  const add = (
    <FormDialog
      title="Add a user"
      label="Add"
      button={{ variant: 'filled' }}
      act={(fields) =>
        addUser({ user: fields.text('user'), role: roleIn(fields), service: fields.isOn('service') })
      }
      result={(made) => <InvitationLink {...made} />}
    >
      <TextInput name="user" label="Name" required data-autofocus />
      <NativeSelect name="role" label="Role" data={ROLES} />
      <Checkbox
        name="service"
        label="Service account"
        description="For CI. It has tokens, and cannot sign in."
      />
    </FormDialog>
  );
  return (
    <Section title="Users" actions={add}>
      <Loaded query={query}>
        {(users) => (
          <DataTable
            rows={users}
            keyOf={({ name }) => name}
            wide={['Groups', 'Access']}
            columns={{
              Name: ({ name }) => name,
              Role: ({ role, service, singleSignOn }) =>
                [role, service && 'service', singleSignOn && 'single sign-on'].filter(Boolean).join(', '),
              State: ({ state }) => <Status tone={TONES[state]}>{state}</Status>,
              Groups: ({ groups }) => <Tags items={groups} />,
              Access: ({ roleDefault }) => (roleDefault ? "The role's default" : 'Only by policies'),
            }}
            actions={(user) => <UserActions user={user} />}
            empty={<Empty title="No users" />}
          />
        )}
      </Loaded>
    </Section>
  );
}

function UserActions({
  user: { name: user, role, roleDefault, state, service, singleSignOn },
}: {
  user: User;
}): ReactNode {
  const button = (children: string) => ({
    size: 'compact-xs',
    children,
    'aria-label': `${children} ${user}`,
  });
  return (
    <>
      {state === 'suspended' && (
        <ActionButton
          subject={user}
          warning="Their role and password are those of the backup. Make sure that neither was taken away since."
          act={() => reinstate({ users: [user] })}
        >
          Reinstate
        </ActionButton>
      )}
      {state === 'unvouched' && (
        <ActionButton
          subject={user}
          warning={`Vouch only if you know that ${user}, and not an AI with a token, chose the password.`}
          act={() => vouchForUser({ user })}
        >
          Vouch for
        </ActionButton>
      )}
      <FormDialog
        title={`Edit ${user}`}
        label="Save"
        button={button('Edit')}
        act={(fields) =>
          updateUser({
            user,
            role: roleIn(fields),
            roleDefault: fields.isOn('roleDefault'),
            disabled: fields.isOn('disabled'),
          })
        }
      >
        <NativeSelect name="role" label="Role" data={ROLES} defaultValue={role} />
        <Checkbox
          name="roleDefault"
          label="Has the role's default access"
          description="Otherwise only what allow policies give."
          defaultChecked={roleDefault}
        />
        <Checkbox
          name="disabled"
          label="Disabled"
          description="Their tokens, jobs and reservations end at once."
          defaultChecked={state === 'disabled'}
        />
      </FormDialog>
      {!service && !singleSignOn && (
        <FormDialog
          title={`Invite ${user}`}
          label="Make a link"
          button={button('Invite')}
          act={() => inviteUser({ user })}
          result={(made) => <InvitationLink {...made} />}
        >
          <Text>The link lets {user} choose a new password. An earlier link stops working.</Text>
        </FormDialog>
      )}
      <ActionButton
        subject={user}
        warning="Their tokens and policies go too, and the name cannot be used again."
        act={() => removeUser({ user })}
      >
        Remove
      </ActionButton>
    </>
  );
}

function InvitationLink({ invitation }: { invitation?: string }): ReactNode {
  const { url } = useMe();
  if (invitation === undefined) return <Text>Added. Make its token under Tokens.</Text>;
  return (
    <Copyable
      hint="Send them this link. It works once, within a week."
      text={`${url}/invitation#${invitation}`}
    />
  );
}
