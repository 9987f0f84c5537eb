import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { listTokens, revokeToken } from '../api/generated';
import type { Token } from '../api/types';
import { ActionButton } from '../parts/action-button';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded } from '../parts/page';
import { Tags } from '../parts/status';
import { timeText } from '../parts/time';

/** Without `user`, everyone's. */
export function TokenTable({ user }: { user?: string }): ReactNode {
  const query = useQuery({ queryKey: ['access', 'tokens', user], queryFn: () => listTokens({ user }) });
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
            Scope: (token) => <Tags items={scopeOf(token)} />,
            'Last used': ({ lastUsedAt }) => (lastUsedAt ? timeText(lastUsedAt) : 'Never'),
            Expires: ({ expiresAt }) => timeText(expiresAt),
          }}
          actions={({ id, name }) => (
            <ActionButton
              subject={name}
              warning="It stops working at once, as do its running jobs and the tokens that it made."
              act={() => revokeToken({ id })}
            >
              Revoke
            </ActionButton>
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
