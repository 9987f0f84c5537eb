import { AppShell, Badge, Burger, Group, NavLink, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import {
  IconActivity,
  IconCalendar,
  IconCode,
  IconCpu,
  IconFileDescription,
  IconListCheck,
  IconPlugConnected,
  IconReportAnalytics,
  IconSettings,
  IconShieldCheck,
} from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { AskDialog } from '../confirmations/ask-dialog';
import { usePendingCount } from '../confirmations/use-confirmations';
import { useLab } from '../live/lab';
import { useStream } from '../live/stream';
import logo from '../logo.svg';
import { CrashGuard } from '../parts/crash-guard';
import { Notice, Status } from '../parts/status';
import { Account } from './account';
import { useMe } from './me';

const PLACES = [
  { href: '/', label: 'Benches', Icon: IconCpu },
  { href: '/reservations', label: 'Reservations', Icon: IconCalendar },
  { href: '/activity', label: 'Activity', Icon: IconActivity },
  { href: '/confirmations', label: 'Confirmations', Icon: IconShieldCheck },
  { href: '/scripts', label: 'Scripts', Icon: IconCode },
  { href: '/sequences', label: 'Sequences', Icon: IconListCheck },
  { href: '/runs', label: 'Runs', Icon: IconReportAnalytics },
  { href: '/profiles', label: 'Profiles', Icon: IconFileDescription },
  { href: '/connect', label: 'Connect', Icon: IconPlugConnected },
  { href: '/admin', label: 'Admin', Icon: IconSettings },
];

export function Shell({ children }: { children: ReactNode }): ReactNode {
  useStream();
  const { admin } = useMe();
  const [location] = useLocation();
  const [isOpen, menu] = useDisclosure();
  const link = useLab((lab) => lab.link);
  const pending = usePendingCount();
  const section = location.startsWith('/benches') ? '/' : `/${location.split('/')[1] ?? ''}`;
  return (
    <AppShell
      header={{ height: 48 }}
      navbar={{ width: 190, breakpoint: 'sm', collapsed: { mobile: !isOpen } }}
      padding={{ base: 'xs', sm: 'md' }}
    >
      <AppShell.Header>
        <a className="skip" href="#content">
          Skip to the content
        </a>
        <Group h="100%" px="sm" gap="xs" wrap="nowrap">
          <Burger opened={isOpen} onClick={menu.toggle} hiddenFrom="sm" size="sm" aria-label="Menu" />
          <img src={logo} alt="" width={22} />
          <Text fw={600} mr="auto" truncate>
            benchgate
          </Text>
          {pending > 0 && (
            <Badge
              component={Link}
              href="/confirmations"
              color="red"
              tt="none"
              size="lg"
              fz="xs"
              style={{ cursor: 'pointer' }}
            >
              {pending} to confirm
            </Badge>
          )}
          <span className={link === 'lost' ? undefined : 'wide-only'}>
            <Status tone={link === 'live' ? 'good' : 'warn'}>
              {link === 'live' ? 'Live' : 'Connecting'}
            </Status>
          </span>
          <Account />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar
        p={6}
        style={{ overflowY: 'auto' }}
        display={isOpen ? 'flex' : { base: 'none', sm: 'flex' }}
      >
        {PLACES.filter(({ href }) => admin || href !== '/admin').map(({ href, label, Icon }) => (
          <NavLink
            key={href}
            component={Link}
            href={href}
            label={label}
            leftSection={<Icon size={17} stroke={1.6} />}
            active={href === section}
            aria-current={href === section ? 'page' : undefined}
            onClick={menu.close}
          />
        ))}
      </AppShell.Navbar>
      <AppShell.Main id="content">
        {link === 'lost' && (
          <Notice tone="warn" mb="sm">
            Reconnecting to the gateway. What you see may be out of date.
          </Notice>
        )}
        <CrashGuard key={location}>{children}</CrashGuard>
        <AskDialog />
      </AppShell.Main>
    </AppShell>
  );
}
