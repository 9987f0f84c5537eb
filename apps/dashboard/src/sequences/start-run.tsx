import { Box, Group, NativeSelect, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { RUN_SEQUENCE } from '#contracts/sequence-run';
import { ActionForm, type Fields } from '../parts/action-form';
import { Section } from '../parts/page';
import { startCall } from '../tools/call-tool';
import { latestOf, type Sequence } from './sequence';

export function StartRun({ sequence }: { sequence: Sequence }): ReactNode {
  const { id, version, reviews, lockedBy } = sequence;
  const [, navigate] = useLocation();
  const benches = reviews.filter(({ approval }) => approval === 'holds').map(({ bench }) => bench);
  if (benches.length === 0 || (lockedBy && latestOf(sequence) > version)) return null;
  async function start(fields: Fields): Promise<string> {
    const { result } = await startCall(RUN_SEQUENCE, {
      id,
      version,
      bench: fields.text('bench'),
      serial_number: fields.text('serial'),
      background: true,
    });
    return (result as { run_id: string }).run_id;
  }
  return (
    <Section title={`Run version ${version}`}>
      <Box p="sm" pt={0}>
        <ActionForm label="Run" act={start} onDone={(runId) => navigate(`/runs/${runId}`)}>
          <Group gap="xs" grow>
            <TextInput name="serial" label="Serial number" maxLength={100} autoComplete="off" required />
            <BenchChoice benches={benches} />
          </Group>
        </ActionForm>
      </Box>
    </Section>
  );
}

/** If the chosen bench loses its approval, no other takes its place. */
function BenchChoice({ benches }: { benches: string[] }): ReactNode {
  const [chosen, choose] = useState(benches.length === 1 ? benches[0] : undefined);
  return (
    <NativeSelect
      name="bench"
      label="Bench"
      data={['', ...benches]}
      value={benches.find((bench) => bench === chosen) ?? ''}
      onChange={(event) => choose(event.target.value)}
      required
    />
  );
}
