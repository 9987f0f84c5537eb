import { Checkbox, Group, NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { RISKS } from '#contracts/tools';
import { parseLabels } from '#rules/labels';
import { addPolicy, listPolicies, removePolicy, type AddPolicyResponse } from '../api/generated';
import { ActionButton } from '../parts/action-button';
import { FormDialog, type Fields } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Section } from '../parts/page';
import { labelTexts, Notice, Status, Tags } from '../parts/status';
import { useGroups } from './groups';
import { useUsers } from './users';
import { Why } from './why';

export function Policies(): ReactNode {
  const query = useQuery({ queryKey: ['access', 'policies'], queryFn: () => listPolicies() });
  return (
    <Stack gap="sm">
      <Section title="Policies" actions={<AddPolicy />}>
        <Loaded query={query}>
          {({ policies }) => (
            <DataTable
              rows={policies}
              keyOf={({ id }) => id}
              wide={['Risks', 'Note']}
              columns={{
                Effect: ({ effect }) => <Status tone={effect === 'allow' ? 'good' : 'bad'}>{effect}</Status>,
                Who: ({ user, group }) => user ?? (group === null ? 'everyone' : `group ${group}`),
                Benches: ({ benches, labels }) => <Tags items={[...benches, ...labelTexts(labels)]} />,
                Tools: ({ tools }) => <Tags items={tools} />,
                Risks: ({ risks }) => (risks.length === RISKS.length ? 'all' : risks.join(', ')),
                Note: ({ note }) => note,
              }}
              actions={({ id, effect }) => (
                <ActionButton
                  subject={`policy ${id}`}
                  warning={
                    effect === 'deny'
                      ? 'What it denies becomes possible at once.'
                      : 'What only it allows ends at once.'
                  }
                  act={() => removePolicy({ id })}
                >
                  Remove
                </ActionButton>
              )}
              empty={
                <Empty title="No policies">
                  Engineers may call every tool, and viewers every read-only one. A denial always wins.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Section>
      <Why />
    </Stack>
  );
}

function AddPolicy(): ReactNode {
  const groups = useGroups().data?.map(({ name }) => `group ${name}`) ?? [];
  const users = useUsers().data?.map(({ name }) => `user ${name}`) ?? [];
  return (
    <FormDialog
      title="Add a policy"
      label="Add"
      button={{ variant: 'filled' }}
      act={add}
      result={(added) => <Added {...added} />}
    >
      <Group grow>
        <NativeSelect name="effect" label="Effect" data={['deny', 'allow']} />
        <NativeSelect name="who" label="Who" data={['', 'everyone', ...groups, ...users]} required />
      </Group>
      <TextInput
        name="benches"
        label="Benches"
        description="Patterns with *, separated by commas. Empty means all."
      />
      <TextInput name="labels" label="With these labels" placeholder="room=b12" />
      <TextInput name="tools" label="Tools" placeholder="psu__*, erase_flash" />
      <Group>
        {RISKS.map((risk) => (
          <Checkbox key={risk} name="risks" value={risk} label={risk} defaultChecked />
        ))}
      </Group>
      <TextInput name="note" label="Note" description="Shown to whoever it refuses." maxLength={200} />
    </FormDialog>
  );
}

function add(fields: Fields): Promise<AddPolicyResponse> {
  const [sort, name] = fields.text('who').split(' ');
  return addPolicy({
    effect: fields.text('effect') === 'allow' ? 'allow' : 'deny',
    user: sort === 'user' ? name : undefined,
    group: sort === 'group' ? name : undefined,
    benches: fields.list('benches'),
    labels: parseLabels(fields.list('labels') ?? []),
    tools: fields.list('tools'),
    risks: RISKS.filter((risk) => fields.checked('risks').includes(risk)),
    note: fields.text('note'),
  });
}

function Added({ fitsNow, unmatched, narrowed }: AddPolicyResponse): ReactNode {
  return (
    <Stack gap="xs">
      <Text>Added. It fits {fitsNow} tools in the lab at present.</Text>
      {unmatched.length > 0 && (
        <Notice tone="warn">No tool fits {unmatched.join(', ')}. Is that misspelt?</Notice>
      )}
      {narrowed.length > 0 && (
        <Notice tone="warn">From now on, only allow policies give access to {narrowed.join(', ')}.</Notice>
      )}
    </Stack>
  );
}
