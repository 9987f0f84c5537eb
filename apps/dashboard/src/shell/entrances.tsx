import {
  Button,
  Center,
  Divider,
  Group,
  Paper,
  PasswordInput,
  Stack,
  Text,
  TextInput,
  Title,
} from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { queryClient } from '../api/client';
import { acceptInvitation, signIn } from '../api/generated';
import { stop } from '../bench/stop-button';
import { toQuery } from '../live/stream';
import logo from '../logo.svg';
import { ActionForm, type Fields } from '../parts/action-form';
import { Notice } from '../parts/status';

const HAS_SSO = document.querySelector<HTMLMetaElement>('meta[name=single-sign-on]')?.content === 'true';

export function SignIn(): ReactNode {
  const enter = async (fields: Fields): Promise<void> => {
    await signIn({ user: fields.text('user'), password: fields.exact('password') });
    // What the last user of this tab has read must not show to the next.
    queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'me' });
  };
  return (
    <Entrance title="Sign in">
      {HAS_SSO && (
        <>
          <Button
            component="a"
            variant="filled"
            size="sm"
            href={`/sso/start?${toQuery({ next: location.pathname + location.search })}`}
          >
            Use single sign-on
          </Button>
          <Divider label="or a password" />
        </>
      )}
      <ActionForm label="Sign in" act={enter}>
        <TextInput
          name="user"
          label="Name"
          autoComplete="username"
          autoCapitalize="none"
          autoFocus
          required
        />
        <PasswordInput name="password" label="Password" autoComplete="current-password" required />
      </ActionForm>
      <Text size="xs" c="dimmed">
        The gateway printed the first sign-in when it started. If that is lost, run{' '}
        <code>benchgate recover admin</code> on its machine.
      </Text>
    </Entrance>
  );
}

export function Invitation(): ReactNode {
  const accept = async (fields: Fields): Promise<void> => {
    await acceptInvitation({ invitation: location.hash.slice(1), password: newPassword(fields) });
    location.replace('/');
  };
  return (
    <Entrance title="Choose a password">
      <ActionForm label="Join the lab" act={accept}>
        <NewPasswordFields />
      </ActionForm>
    </Entrance>
  );
}

/** Stop needs no database, so it is offered even when nothing else works (P9). */
export function Unreachable({ error }: { error: Error }): ReactNode {
  return (
    <Entrance title="Reconnecting">
      <Notice tone="warn">{error.message}</Notice>
      <ActionForm label="Stop the bench" isDangerous act={(fields) => stop(fields.text('bench'))}>
        <TextInput
          name="bench"
          label="Bench"
          defaultValue={/^\/benches\/([^/]+)/.exec(location.pathname)?.[1]}
          required
        />
      </ActionForm>
      <Text size="xs" c="dimmed">
        If that fails too, run <code>benchgate edge stop</code> at the bench PC.
      </Text>
    </Entrance>
  );
}

export function NewPasswordFields(): ReactNode {
  return (
    <>
      <PasswordInput
        name="password"
        label="New password"
        description="At least 12 characters."
        autoComplete="new-password"
        required
      />
      <PasswordInput name="again" label="The same again" autoComplete="new-password" required />
    </>
  );
}

export function newPassword(fields: Fields): string {
  if (fields.exact('password') !== fields.exact('again')) throw new Error('The two passwords differ.');
  return fields.exact('password');
}

export function Entrance({
  title,
  width = 380,
  children,
}: {
  title: string;
  width?: number;
  children: ReactNode;
}): ReactNode {
  useDocumentTitle(`${title} · benchgate`);
  return (
    <Center component="main" mih="90dvh" p="md">
      <Paper p="xl" w={width}>
        <Stack>
          <Group gap="xs">
            <img src={logo} alt="benchgate" width={28} />
            <Title order={1}>{title}</Title>
          </Group>
          {children}
        </Stack>
      </Paper>
    </Center>
  );
}
