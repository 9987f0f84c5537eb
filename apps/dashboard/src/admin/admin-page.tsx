import { Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Empty, Page } from '../parts/page';
import { useMe } from '../shell/me';
import { Apps } from './apps';
import { Benches } from './benches';
import { Groups } from './groups';
import { Overrides } from './overrides';
import { Policies } from './policies';
import { Tokens } from './tokens';
import { Users } from './users';

const TABS = Object.entries({ Users, Groups, Policies, Tokens, Overrides, Apps, Benches });

export function AdminPage({ tab = 'users' }: { tab?: string }): ReactNode {
  const { admin } = useMe();
  const [, navigate] = useLocation();
  if (!admin)
    return (
      <Page title="Admin">
        <Empty title="This is for admins" />
      </Page>
    );
  return (
    <Page title="Admin">
      <Tabs
        value={tab}
        onChange={(next) => navigate(`/admin/${next ?? ''}`)}
        activateTabWithKeyboard={false}
        keepMounted={false}
      >
        <Tabs.List mb="sm">
          {TABS.map(([label]) => (
            <Tabs.Tab key={label} value={label.toLowerCase()}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {TABS.map(([label, Panel]) => (
          <Tabs.Panel key={label} value={label.toLowerCase()}>
            <Panel />
          </Tabs.Panel>
        ))}
      </Tabs>
    </Page>
  );
}
