import { Button, CloseButton, SimpleGrid, Stack, Text } from '@mantine/core';
import { useLocalStorage } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { AddBench } from '../admin/add-bench';
import { getHistory } from '../api/generated';
import type { Bench } from '../api/types';
import { Section } from '../parts/page';
import { Status } from '../parts/status';
import { useMe } from '../shell/me';

const POLL_MS = 2000;

/** Leads from an empty lab to an AI's first call, and then goes away. */
export function FirstSteps({ benches }: { benches: Bench[] }): ReactNode {
  const { user, admin } = useMe();
  const [isHidden, setHidden] = useLocalStorage({
    key: `first-steps ${user}`,
    defaultValue: false,
    getInitialValueInEffect: false,
  });
  const { data: hasCalled } = useQuery({
    queryKey: ['first-call'],
    queryFn: async () => (await getHistory({ user, via: 'mcp', outcome: 'ok', limit: 1 })).entries.length > 0,
    refetchInterval: ({ state }) => (state.data ? false : POLL_MS),
    enabled: !isHidden,
  });
  const online = benches.find(({ state }) => state === 'online');
  const hasBench = benches.some(({ state }) => state !== 'not_joined');
  if (isHidden || hasCalled === undefined || (hasCalled && hasBench)) return null;
  return (
    <Section
      title="First steps"
      actions={<CloseButton aria-label="Hide the first steps" onClick={() => setHidden(true)} />}
    >
      <SimpleGrid cols={{ base: 1, sm: 3 }} px="sm" pb="sm">
        <Step
          title="1. Add a bench"
          isDone={hasBench}
          text={
            admin
              ? 'Run one command on the PC that the hardware is plugged into.'
              : 'An admin adds benches, and gives you access.'
          }
        >
          {admin && <AddBench />}
        </Step>
        <Step
          title="2. Try its tools"
          text="Each device has a panel that calls the same tools as an AI does."
        >
          {online && (
            <Button component={Link} href={`/benches/${online.name}`}>
              Open {online.name}
            </Button>
          )}
        </Step>
        <Step
          title="3. Connect your AI"
          isDone={hasCalled}
          text="Make a token, paste one line, and ask what is on the benches."
        >
          <Button component={Link} href="/connect">
            Connect a client
          </Button>
        </Step>
      </SimpleGrid>
    </Section>
  );
}

function Step({
  title,
  text,
  isDone,
  children,
}: {
  title: string;
  text: string;
  isDone?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <Stack gap={4} align="start">
      <Text fw={500}>
        {title} {isDone && <Status tone="good">Done</Status>}
      </Text>
      <Text size="xs" c="dimmed">
        {text}
      </Text>
      {children}
    </Stack>
  );
}
