import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { printable } from '#contracts/printable';

export function PageLink({ href, children }: { href: string; children: string }): ReactNode {
  return (
    <Anchor component={Link} href={href} inherit fw={500} className="wrap">
      {printable(children)}
    </Anchor>
  );
}
