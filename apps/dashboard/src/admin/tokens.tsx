import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { createToken } from '../api/generated';
import { AdminScopeField, TokenFields, tokenRequestOf } from '../connect/token-form';
import { TokenTable } from '../connect/token-table';
import { FormDialog } from '../parts/action-form';
import { Section } from '../parts/page';
import { Copyable } from '../parts/text';
import { useUsers } from './users';

export function Tokens(): ReactNode {
  const users = useUsers().data?.map(({ name }) => name) ?? [];
  const add = (
    <FormDialog
      title="Make a token"
      label="Make token"
      button={{ variant: 'filled' }}
      act={(fields) => createToken(tokenRequestOf(fields))}
      result={({ token }) => <Copyable hint="It is shown only now." text={token} />}
    >
      <NativeSelect name="user" label="For" data={['', ...users]} required />
      <TokenFields />
      <AdminScopeField />
    </FormDialog>
  );
  return (
    <Section title="Everyone’s tokens" actions={add}>
      <TokenTable />
    </Section>
  );
}
