import { Group, Stack, Text } from '@mantine/core';
import { useEffect, useState, type ReactNode } from 'react';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { Arguments } from '../activity/arguments';
import { acceptConfirmation, refuseConfirmation } from '../api/generated';
import type { Confirmation } from '../api/types';
import { ActionButton } from '../parts/action-button';
import { Status, type Tone } from '../parts/status';
import { Facts } from '../parts/text';
import { TimeLeft } from '../parts/time';

/** A click that was meant for whatever stood here before must not accept this. */
const ARMED_AFTER_MS = 700;

const STATES: Record<Confirmation['state'], [string, Tone]> = {
  pending: ['Waiting for you', 'warn'],
  accepted: ['Accepted; the caller can now repeat the call', 'good'],
  standing: ['Allowed until the hold ends', 'good'],
  used: ['Accepted and used', 'idle'],
  refused: ['Refused', 'bad'],
};

export function ConfirmationCard({
  confirmation,
  onAccepted,
}: {
  confirmation: Confirmation;
  onAccepted?: () => void;
}): ReactNode {
  const { id, state, user, client, bench, device, serial, tool, tools, expiresAt } = confirmation;
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMED_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  const [words, tone] = STATES[state];
  return (
    <Stack gap="xs">
      <Group justify="space-between" gap="xs">
        <Text fw={600} className="mono wrap" fz="sm">
          {tool}
        </Text>
        <Text size="xs">
          <Status tone={tone}>{words}</Status>{' '}
          {state === 'pending' && (
            <span className="dimmed">
              <TimeLeft until={expiresAt} />
            </span>
          )}
        </Text>
      </Group>
      <Facts
        facts={{
          'Asked by': user,
          'Client says it is': client,
          Bench: bench,
          Device: device,
          Serial: serial,
          Covers: tools.join(', '),
        }}
      />
      <Arguments tool={tool} value={confirmation.arguments} />
      <Group gap="xs" justify="end">
        {state !== 'used' && state !== 'refused' && (
          <ActionButton act={() => refuseConfirmation({ id })}>
            {state === 'pending' ? 'Refuse' : 'Take back'}
          </ActionButton>
        )}
        {state === 'pending' && tool !== RUN_JAVASCRIPT && (
          <ActionButton
            warning={`${user} can then call ${tool} on ${bench} with any arguments, and nobody is asked, until the hold ends.`}
            act={() => acceptConfirmation({ id, tools: [tool] }).then(onAccepted)}
          >
            Allow for this hold
          </ActionButton>
        )}
        {state === 'pending' && (
          <ActionButton
            variant="filled"
            color="red"
            disabled={!isArmed}
            act={() => acceptConfirmation({ id }).then(onAccepted)}
          >
            Accept once
          </ActionButton>
        )}
      </Group>
    </Stack>
  );
}
