import { Button, Group, TextInput } from '@mantine/core';
import { type ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { ERROR_CODES } from '#contracts/errors';
import { RISKS } from '#contracts/tools';
import type { HistoryFilter } from '../api/types';
import { ChoiceFilter, TextFilter, type FilterProps } from '../parts/address-filters';
import { localInput } from '../parts/time';
import { useQueryParameter } from '../parts/use-query-parameter';
import { useMe } from '../shell/me';

const NAMES = ['id', 'parent', 'user', 'token', 'via', 'bench', 'tool', 'risk', 'outcome', 'since', 'until'];

export type ActivityFilter = HistoryFilter & { since?: string; until?: string };

/** The gateway checks the values, and says what is wrong with one. */
export function useFilter(): ActivityFilter {
  const [parameters] = useSearchParams();
  return Object.fromEntries([...parameters].filter(([name, value]) => NAMES.includes(name) && value));
}

export function Filters(): ReactNode {
  const { admin } = useMe();
  const [parameters, setParameters] = useSearchParams();
  return (
    <Group gap="xs" align="end" component="search">
      {admin && <TextFilter name="user" label="User" />}
      <TextFilter name="bench" label="Bench" />
      <TextFilter name="tool" label="Tool" width={160} />
      <ChoiceFilter name="outcome" label="Outcome" choices={['ok', 'failed', 'pending', ...ERROR_CODES]} />
      <ChoiceFilter name="risk" label="Risk" choices={RISKS} />
      <TimeFilter name="since" label="From" />
      <TimeFilter name="until" label="Until" />
      {parameters.size > 0 && <Button onClick={() => setParameters({})}>Clear</Button>}
    </Group>
  );
}

function TimeFilter({ name, label }: FilterProps): ReactNode {
  const [value, set] = useQueryParameter(name);
  return (
    <TextInput
      type="datetime-local"
      label={label}
      className="wide-only"
      value={localInput(Date.parse(value))}
      onChange={({ target }) => set(target.value && new Date(target.value).toISOString())}
    />
  );
}
