import { Anchor, Box, Stack, Tabs, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { CLIENT_CONFIGS } from '#contracts/client-configs';
import type { CreateTokenResponse } from '../api/generated';
import { useLab } from '../live/lab';
import { useInterest } from '../live/stream';
import { ActionForm } from '../parts/action-form';
import { Page, Section } from '../parts/page';
import { Notice } from '../parts/status';
import { Copyable } from '../parts/text';
import { useMe } from '../shell/me';
import { makeToken, TokenFields } from './token-form';
import { TokenTable } from './token-table';

export function ConnectPage(): ReactNode {
  const { user } = useMe();
  const [made, setMade] = useState<CreateTokenResponse>();
  return (
    <Page title="Connect">
      <Section title="1. Make a token">
        <Box p="sm" pt={0}>
          <ActionForm key={made?.id} label="Make token" act={makeToken} onDone={setMade}>
            <TokenFields />
          </ActionForm>
        </Box>
      </Section>
      <Section title="2. Give it to your client">
        <Stack p="sm" pt={0} gap="sm">
          {made && (
            <Notice tone="good">The token “{made.name}” is filled in below. It is shown only now.</Notice>
          )}
          <Configurations token={made?.token ?? 'YOUR_TOKEN'} />
          {made && <FirstCall token={made.id} />}
        </Stack>
      </Section>
      <Section title="Your tokens">
        <TokenTable user={user} />
      </Section>
    </Page>
  );
}

function Configurations({ token }: { token: string }): ReactNode {
  const { url, ownCa } = useMe();
  const connection = { mcpUrl: `${url}/mcp`, token, caFile: ownCa ? '/path/to/ca.pem' : undefined };
  const panels = [
    ...Object.values(CLIENT_CONFIGS).map((config) => ({ ...config, text: config.text(connection) })),
    {
      label: 'Command line',
      where: 'For the benchgate command, and for CI.',
      text: `export BENCHGATE_URL=${url} BENCHGATE_TOKEN=${token}`,
    },
  ];
  return (
    <>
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
      {ownCa && (
        <Text size="xs">
          This gateway signs its own certificate. Save{' '}
          <Anchor inherit underline="always" download href="/ca.pem">
            ca.pem
          </Anchor>
          , and start the client with <code>NODE_EXTRA_CA_CERTS</code> set to its path, or add it to your
          system’s trusted certificates.
        </Text>
      )}
    </>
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
