import { CloseButton, NativeSelect, TextInput } from '@mantine/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  addGroup,
  joinGroup,
  leaveGroup,
  listGroups,
  removeGroup,
  type ListGroupsResponse,
} from '../api/generated';
import { tell, useAction } from '../api/use-action';
import { ActionButton } from '../parts/action-button';
import { FormDialog } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Section } from '../parts/page';
import { useUsers } from './users';

export function useGroups(): UseQueryResult<ListGroupsResponse['groups']> {
  return useQuery({ queryKey: ['access', 'groups'], queryFn: async () => (await listGroups()).groups });
}

export function Groups(): ReactNode {
  const query = useGroups();
  const users = useUsers().data?.map(({ name }) => name) ?? [];
  const leave = useAction(
    (membership: { group: string; user: string }) => leaveGroup(membership),
    (error) => tell(error.message, true),
  );
  const add = (
    <FormDialog
      title="Add a group"
      label="Add"
      button={{ variant: 'filled' }}
      act={(fields) => addGroup({ group: fields.text('group') })}
    >
      <TextInput name="group" label="Name" required data-autofocus />
    </FormDialog>
  );
  return (
    <Section title="Groups" actions={add}>
      <Loaded query={query}>
        {(groups) => (
          <DataTable
            rows={groups}
            keyOf={({ name }) => name}
            columns={{
              Name: ({ name }) => name,
              Members: ({ name: group, members }) =>
                members.map((user) => (
                  <span key={user} className="tag">
                    {user}{' '}
                    <CloseButton
                      size="xs"
                      style={{ verticalAlign: 'middle' }}
                      aria-label={`Take ${user} out of ${group}`}
                      onClick={() => leave.mutate({ group, user })}
                    />
                  </span>
                )),
            }}
            actions={({ name: group, members }) => (
              <>
                <FormDialog
                  title={`Add to ${group}`}
                  label="Add"
                  button={{ size: 'compact-xs' }}
                  act={(fields) => joinGroup({ group, user: fields.text('user') })}
                >
                  <NativeSelect
                    name="user"
                    label="User"
                    data={['', ...users.filter((user) => !members.includes(user))]}
                    required
                  />
                </FormDialog>
                <ActionButton
                  subject={group}
                  warning="Its members stay as users."
                  act={() => removeGroup({ group })}
                >
                  Remove
                </ActionButton>
              </>
            )}
            empty={<Empty title="No groups">A group lets one policy cover a team.</Empty>}
          />
        )}
      </Loaded>
    </Section>
  );
}
