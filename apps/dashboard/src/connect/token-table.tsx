import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { listTokens, reinstate, revokeToken } from '../api/generated';
import type { Token } from '../api/types';
import { ActionButton } from '../parts/action-button';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded } from '../parts/page';
import { Status, Tags } from '../parts/status';
import { timeText } from '../parts/time';
import { useMe } from '../shell/me';

/** Without `user`, everyone's. */
export function TokenTable({ user }: { user?: string }): ReactNode {
  const query = useQuery({ queryKey: ['access', 'tokens', user], queryFn: () => listTokens({ user }) });
  const { admin } = useMe();
  return (
    <Loaded query={query}>
      {({ tokens }) => (
        <DataTable
          rows={tokens.toReversed()}
          keyOf={({ id }) => id}
          wide={['Last used', 'Expires']}
          columns={{
            Name: ({ name }) => name,
            ...(user === undefined && { User: (token: Token) => token.user }),
            State: ({ suspended }) => (
              <Status tone={suspended ? 'warn' : 'good'}>{suspended ? 'suspended' : 'active'}</Status>
            ),
            Scope: (token) => <Tags items={scopeOf(token)} />,
            'Last used': ({ lastUsedAt }) => (lastUsedAt ? timeText(lastUsedAt) : 'Never'),
            Expires: ({ expiresAt }) => timeText(expiresAt),
          }}
          actions={({ id, name, suspended }) => (
            <>
              {suspended && admin && (
                <ActionButton
                  subject={name}
                  warning="A restore suspended it. Make sure that it was not revoked after the backup."
                  act={() => reinstate({ tokens: [id] })}
                >
                  Reinstate
                </ActionButton>
              )}
              <ActionButton
                subject={name}
                warning="It stops working at once, as do its running jobs and the tokens that it made."
                act={() => revokeToken({ id })}
              >
                Revoke
              </ActionButton>
            </>
          )}
          empty={<Empty title="No tokens" />}
        />
      )}
    </Loaded>
  );
}

function scopeOf({ admin, readOnly, danger, benches, tools, rate, client }: Token): string[] {
  const narrowed = [
    ...benches.map((bench) => `bench ${bench}`),
    ...tools.map((tool) => `tool ${tool}`),
  ].filter((item) => !item.endsWith(' *'));
  return [
    client !== null && 'signed in',
    admin && 'admin',
    readOnly ? 'read-only' : `danger: ${danger}`,
    ...narrowed,
    rate !== null && `${rate}/s`,
  ].filter((item) => item !== false);
}
