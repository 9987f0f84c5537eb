import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { printable } from '#contracts/printable';
import type { RunProgress } from '#contracts/sequence-run';
import { answerPrompt } from '../api/generated';
import { useAction } from '../api/use-action';
import { Section } from '../parts/page';
import { Notice } from '../parts/status';

interface Props {
  id: string;
  step: number;
  prompt: NonNullable<RunProgress['prompt']>;
}

/** Not a form: Enter in the note must not answer for the operator. */
export function OperatorPrompt({ id, step, prompt: { message, judges } }: Props): ReactNode {
  const [text, setText] = useState('');
  const answer = useAction((ok: boolean) => answerPrompt({ id, step, ok, text }));
  const isAnswered = answer.isPending || answer.isSuccess;
  return (
    <Section title="Waiting for the operator">
      <Stack p="sm" pt={0} gap="xs">
        <Text role="alert" fz="1.1rem" className="wrap" style={{ whiteSpace: 'pre-wrap' }}>
          {printable(message)}
        </Text>
        <TextInput
          label="Note for the record"
          maw={420}
          maxLength={1000}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <Group gap="xs">
          <Button size="sm" variant="filled" disabled={isAnswered} onClick={() => answer.mutate(true)}>
            {judges ? 'Yes: pass' : 'Continue'}
          </Button>
          <Button size="sm" disabled={isAnswered} onClick={() => answer.mutate(false)}>
            {judges ? 'No: fail' : 'No: abort the run'}
          </Button>
        </Group>
        {answer.error && <Notice tone="bad">{answer.error.message}</Notice>}
      </Stack>
    </Section>
  );
}
