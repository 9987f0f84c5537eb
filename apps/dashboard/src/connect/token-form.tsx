import { Checkbox, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { CreateTokenData } from '../api/generated';
import type { Token } from '../api/types';
import type { Fields } from '../parts/action-form';

const DANGERS = [
  { value: 'ask', label: 'Ask a person each time' },
  { value: 'deny', label: 'Never' },
  { value: 'allow', label: 'Allow without asking' },
];

const LIFETIMES = [
  { value: '30d', label: '30 days' },
  { value: '8h', label: '8 hours' },
  { value: '7d', label: '7 days' },
  { value: '365d', label: 'A year' },
];

export function TokenFields({ name, columns = 3 }: { name?: string; columns?: number }): ReactNode {
  return (
    <>
      <SimpleGrid cols={{ base: 1, sm: columns }} spacing="xs">
        <TextInput name="name" label="Name" placeholder="laptop" defaultValue={name} required />
        <NativeSelect name="danger" label="Dangerous tools" data={DANGERS} />
        <NativeSelect name="expires" label="Lasts" data={LIFETIMES} />
        <TextInput name="benches" label="Only these benches" placeholder="fpga-*, power-1" />
        <TextInput name="tools" label="Only these tools" placeholder="counters__*" />
      </SimpleGrid>
      <Checkbox name="readOnly" label="Read-only, which suits a first session" />
    </>
  );
}

export function tokenRequestOf(fields: Fields): CreateTokenData['body'] {
  return {
    name: fields.text('name'),
    user: fields.optional('user'),
    danger: fields.text('danger') as Token['danger'],
    expires: fields.text('expires'),
    benches: fields.list('benches'),
    tools: fields.list('tools'),
    readOnly: fields.isOn('readOnly'),
    admin: fields.isOn('admin'),
  };
}

export function AdminScopeField(): ReactNode {
  return (
    <Checkbox
      name="admin"
      label="Admin scope"
      description="It can change anyone's access. Never give it to an AI."
    />
  );
}
