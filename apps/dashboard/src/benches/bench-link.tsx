import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

export function BenchLink({ name }: { name: string }): ReactNode {
  return (
    <Anchor component={Link} href={`/benches/${name}`} fw={500} inherit className="nowrap">
      {name}
    </Anchor>
  );
}
