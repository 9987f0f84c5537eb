import { Button, Group, NativeSelect, TextInput } from '@mantine/core';
import { skipToken, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { explainAccess } from '../api/generated';
import { Fields } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Loaded, Section } from '../parts/page';
import { Status } from '../parts/status';
import { useUsers } from './users';

export function Why(): ReactNode {
  const users = useUsers().data?.map(({ name }) => name);
  const [question, setQuestion] = useState<{ user: string; tool: string; bench?: string }>();
  const query = useQuery({
    queryKey: ['access', 'why', question],
    queryFn: question ? () => explainAccess(question) : skipToken,
  });
  return (
    <Section title="Why can they, or can’t they?">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const fields = new Fields(new FormData(event.currentTarget));
          setQuestion({
            user: fields.text('user'),
            tool: fields.text('tool'),
            bench: fields.optional('bench'),
          });
        }}
      >
        <Group gap="xs" align="end" p="sm" pt={0}>
          <NativeSelect name="user" label="User" data={users} required />
          <TextInput name="tool" label="Tool" placeholder="counters__counter2_step" w={250} required />
          <TextInput name="bench" label="Bench" placeholder="any" w={130} />
          <Button type="submit">Explain</Button>
        </Group>
      </form>
      {question && (
        <Loaded query={query}>
          {({ decisions }) => (
            <DataTable
              rows={decisions}
              keyOf={({ bench, device }) => `${bench}/${device}`}
              columns={{
                Device: ({ bench, device }) => `${bench}/${device}`,
                Answer: ({ allowed }) => (
                  <Status tone={allowed ? 'good' : 'bad'}>{allowed ? 'allowed' : 'refused'}</Status>
                ),
                Because: ({ reason }) => reason,
              }}
              empty={null}
            />
          )}
        </Loaded>
      )}
    </Section>
  );
}
