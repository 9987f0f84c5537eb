import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { allowClient, getConsent, refuseClient } from '../api/generated';
import { ActionButton } from '../parts/action-button';
import { ActionForm } from '../parts/action-form';
import { Loaded } from '../parts/page';
import { Facts } from '../parts/text';
import { Entrance } from '../shell/entrances';
import { useMe } from '../shell/me';
import { AdminScopeField, TokenFields, tokenRequestOf } from './token-form';

/** Stays busy until the browser has left. */
function goTo({ next }: { next: string }): Promise<never> {
  location.assign(next);
  return new Promise(() => undefined);
}

export function ConsentPage({ id }: { id: string }): ReactNode {
  const { user, admin } = useMe();
  const query = useQuery({
    queryKey: ['consent', id],
    queryFn: () => getConsent({ id }),
    staleTime: 'static',
  });
  return (
    <Entrance title="Connect a client" width={560}>
      <Loaded query={query}>
        {({ clientName, clientHost, redirectUri, isCli }) => (
          <>
            <Text>
              A client asks to use the lab as <b>{user}</b>. Allow it only if you have just asked it to sign
              in.
            </Text>
            <Facts
              facts={{
                'It calls itself': printable(clientName),
                'Described by': clientHost,
                'Access goes to': <b>{destinationOf(redirectUri)}</b>,
              }}
            />
            <ActionForm
              label="Allow"
              act={(fields) => allowClient({ id, ...tokenRequestOf(fields) }).then(goTo)}
              beside={<ActionButton act={() => refuseClient({ id }).then(goTo)}>Refuse</ActionButton>}
            >
              <TokenFields name={printable(clientName).slice(0, 100)} columns={2} />
              {isCli && admin && <AdminScopeField />}
            </ActionForm>
          </>
        )}
      </Loaded>
    </Entrance>
  );
}

function destinationOf(redirectUri: string): string {
  const { protocol, host } = new URL(redirectUri);
  if (protocol === 'https:') return host;
  return `A program on this computer (${protocol === 'http:' ? host : `${protocol}//${host}`})`;
}
