import { Button, Center, Group, Loader, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { usePendingCount } from '../confirmations/use-confirmations';
import { Notice } from './status';

interface Titled {
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function usePageTitle(title: string): void {
  const pending = usePendingCount();
  useDocumentTitle(`${pending > 0 ? `(${pending}) ` : ''}${title} · benchgate`);
}

export function Page({ title, actions, children }: Titled): ReactNode {
  usePageTitle(title);
  return (
    <Stack gap="sm">
      <Group gap="xs" mih={32}>
        <Title order={1} mr="auto" className="wrap">
          {title}
        </Title>
        {actions}
      </Group>
      {children}
    </Stack>
  );
}

export function Section({ title, actions, children }: Titled): ReactNode {
  return (
    <Paper component="section" aria-label={title}>
      <Group gap="xs" px="sm" py={8} mih={46}>
        <Title order={2} mr="auto">
          {title}
        </Title>
        {actions}
      </Group>
      {children}
    </Paper>
  );
}

export function Empty({ title, children }: Titled): ReactNode {
  return (
    <Stack align="center" gap={6} p="xl" ta="center">
      <Text fw={500}>{title}</Text>
      <Text component="div" size="xs" c="dimmed" maw={460}>
        {children}
      </Text>
    </Stack>
  );
}

export function Loading(): ReactNode {
  return (
    <Center p="xl" role="status" aria-label="Loading">
      <Loader size="sm" />
    </Center>
  );
}

/** What was read before stays in view under an error. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error } = query;
  return (
    <>
      {error && (
        <Notice tone="bad" m="xs">
          {error.message}{' '}
          <Button size="compact-xs" onClick={() => void query.refetch()}>
            Try again
          </Button>
        </Notice>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
