import { Button, PasswordInput, SegmentedControl, Stack, Text, useMantineColorScheme } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconUser } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { changePassword, signOut } from '../api/generated';
import { tell } from '../api/use-action';
import { ActionButton } from '../parts/action-button';
import { ActionForm } from '../parts/action-form';
import { Dialog } from '../parts/dialog';
import { newPassword, NewPasswordFields } from './entrances';
import { useMe } from './me';

const SCHEMES = [
  { value: 'auto', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
] as const;

export function Account(): ReactNode {
  const { user, role, version } = useMe();
  const [isOpen, dialog] = useDisclosure();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <>
      <Button leftSection={<IconUser size={15} />} onClick={dialog.open} maw={150}>
        {user}
      </Button>
      <Dialog opened={isOpen} onClose={dialog.close} title={`${user} (${role})`} size="sm">
        <Stack>
          <SegmentedControl
            aria-label="Colours"
            data={[...SCHEMES]}
            value={colorScheme}
            onChange={setColorScheme}
          />
          <ActionButton act={() => signOut({})}>Sign out</ActionButton>
          <ActionForm
            label="Change password"
            onDone={() => tell('Your password is changed. Sign in with it.')}
            act={(fields) =>
              changePassword({ current: fields.exact('current'), password: newPassword(fields) })
            }
          >
            <PasswordInput name="current" label="Present password" autoComplete="current-password" required />
            <NewPasswordFields />
          </ActionForm>
          <Text size="xs" c="dimmed">
            benchgate {version}
          </Text>
        </Stack>
      </Dialog>
    </>
  );
}
