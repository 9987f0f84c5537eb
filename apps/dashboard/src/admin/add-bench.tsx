import { Stack, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { addBench, type AddBenchResponse } from '../api/generated';
import { useLab } from '../live/lab';
import { FormDialog } from '../parts/action-form';
import { Notice } from '../parts/status';
import { Copyable } from '../parts/text';

export function AddBench(): ReactNode {
  return (
    <FormDialog
      title="Add a bench"
      label="Add"
      button={{ variant: 'filled' }}
      act={(fields) => addBench({ bench: fields.text('bench') })}
      result={(added) => <Joining {...added} />}
    >
      <TextInput name="bench" label="Name" placeholder="lab-1" required data-autofocus />
    </FormDialog>
  );
}

export function Joining({ bench, command }: AddBenchResponse): ReactNode {
  const isOnline = useLab(({ benches }) =>
    benches?.some(({ name, state }) => name === bench && state === 'online'),
  );
  const file = `name: ${JSON.stringify(bench)}\ndevices:\n  - name: board\n    app: frontpanel # the built-in app: wires, triggers, pipes, registers\n    simulate: true # for a real board, its serial: "..."\n`;
  return (
    <Stack>
      <Copyable hint="On the bench PC, save this as bench.yaml, unless you have one." text={file} />
      <Copyable hint="Then run this beside it. The token works once, within a day." text={command} />
      <Notice tone={isOnline ? 'good' : 'idle'}>
        {isOnline ? `${bench} is online.` : `Waiting for ${bench} to join.`}
      </Notice>
    </Stack>
  );
}
