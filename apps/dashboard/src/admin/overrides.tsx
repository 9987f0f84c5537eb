import { NativeSelect, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { addOverride, listOverrides, removeOverride } from '../api/generated';
import { useLab } from '../live/lab';
import { ActionButton } from '../parts/action-button';
import { FormDialog, type Fields } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Section } from '../parts/page';

export function Overrides(): ReactNode {
  const query = useQuery({ queryKey: ['access', 'overrides'], queryFn: () => listOverrides() });
  const places =
    useLab((lab) => lab.benches)?.flatMap(({ name, devices }) =>
      devices.map((device) => `${name}/${device.name}`),
    ) ?? [];
  const takeAway = (fields: Fields): Promise<unknown> => {
    const [bench = '', device = ''] = fields.text('place').split('/');
    return addOverride({ bench, device, deny: fields.list('deny') ?? [] });
  };
  const add = (
    <FormDialog title="Add an override" label="Take away" button={{ variant: 'filled' }} act={takeAway}>
      <NativeSelect name="place" label="Device" data={['', ...places]} required />
      <TextInput
        name="deny"
        label="Take away"
        description="Tool patterns, “script” for scripts, or “bindings” for all calls; separated by commas."
        required
      />
    </FormDialog>
  );
  return (
    <Section title="Overrides" actions={add}>
      <Loaded query={query}>
        {({ overrides }) => (
          <DataTable
            rows={overrides.flatMap(({ deny, ...place }) => deny.map((entry) => ({ ...place, entry })))}
            keyOf={(row) => Object.values(row).join('/')}
            columns={{
              Device: ({ bench, device }) => `${bench}/${device}`,
              'Taken away': ({ entry }) => <span className="mono">{entry}</span>,
            }}
            actions={({ bench, device, entry }) => (
              <ActionButton
                subject={entry}
                warning={`It can be used on ${bench}/${device} again.`}
                act={() => removeOverride({ bench, device, deny: [entry] })}
              >
                Give back
              </ActionButton>
            )}
            empty={
              <Empty title="No overrides">An override takes tools away from one device, for everyone.</Empty>
            }
          />
        )}
      </Loaded>
    </Section>
  );
}
