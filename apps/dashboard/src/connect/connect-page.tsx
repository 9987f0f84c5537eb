import { Anchor, Box, Stack, Tabs, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { CLIENT_CONFIGS } from '#contracts/client-configs';
import { createToken, type CreateTokenResponse } from '../api/generated';
import { useLab } from '../live/lab';
import { useInterest } from '../live/stream';
import { ActionForm } from '../parts/action-form';
import { Page, Section } from '../parts/page';
import { Notice } from '../parts/status';
import { Copyable } from '../parts/text';
import { useMe } from '../shell/me';
import { TokenFields, tokenRequestOf } from './token-form';
import { TokenTable } from './token-table';

export function ConnectPage(): ReactNode {
  const { user } = useMe();
  const [made, setMade] = useState<CreateTokenResponse>();
  return (
    <Page title="Connect">
      <SigningIn />
      <Section title="Or make a token">
        <Box p="sm" pt={0}>
          <ActionForm
            key={made?.id}
            label="Make token"
            act={(fields) => createToken(tokenRequestOf(fields))}
            onDone={setMade}
          >
            <TokenFields />
          </ActionForm>
        </Box>
      </Section>
      <Section title="Configuration with a token">
        <Stack p="sm" pt={0} gap="sm">
          {made && (
            <Notice tone="good">The token “{made.name}” is filled in below. It is shown only now.</Notice>
          )}
          <Configurations token={made?.token ?? 'YOUR_TOKEN'} />
          {made && <FirstCall token={made.id} />}
        </Stack>
      </Section>
      <Section title="Your tokens and connected clients">
        <TokenTable user={user} />
      </Section>
    </Page>
  );
}

function SigningIn(): ReactNode {
  const { url, caFingerprint } = useMe();
  return (
    <Section title="Sign in from your client">
      <Stack p="sm" pt={0} gap="sm">
        <Copyable
          hint="Add this address to your AI client as an MCP server. It opens this browser to ask you."
          text={`${url}/mcp`}
        />
        <Copyable
          hint="For the benchgate command."
          text={`benchgate login ${url}${caFingerprint ? ` --fingerprint ${caFingerprint}` : ''}`}
        />
        {caFingerprint && (
          <Text size="xs">
            This gateway signs its own certificate. Save{' '}
            <Anchor inherit underline="always" download href="/ca.pem">
              ca.pem
            </Anchor>
            , and start the client with <code>NODE_EXTRA_CA_CERTS</code> set to its path. Do not turn TLS
            checks off. Trusting that file system-wide would let the gateway vouch for any site.
          </Text>
        )}
      </Stack>
    </Section>
  );
}

function Configurations({ token }: { token: string }): ReactNode {
  const { url, caFingerprint } = useMe();
  const connection = { mcpUrl: `${url}/mcp`, token, caFile: caFingerprint ? '/path/to/ca.pem' : undefined };
  const panels = [
    ...Object.values(CLIENT_CONFIGS).map((config) => ({ ...config, text: config.text(connection) })),
    {
      label: 'Command line',
      where: 'For CI, where nobody can sign in.',
      text: `export BENCHGATE_URL=${url} BENCHGATE_TOKEN=${token}`,
    },
  ];
  return (
    <Tabs defaultValue="0" keepMounted={false}>
      <Tabs.List mb="xs">
        {panels.map(({ label }, index) => (
          <Tabs.Tab key={label} value={String(index)}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {panels.map(({ label, where, text }, index) => (
        <Tabs.Panel key={label} value={String(index)}>
          <Copyable hint={where} text={text} />
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}

function FirstCall({ token }: { token: string }): ReactNode {
  useInterest({ calls: true, token });
  const call = useLab(({ calls }) => calls?.find((each) => each.token === token));
  return call ? (
    <Notice tone="good">
      It works: {call.client ?? 'a client'} called {call.tool}.
    </Notice>
  ) : (
    <Notice tone="idle">Waiting for its first call. Ask your AI: “What is on the lab’s benches?”</Notice>
  );
}
