import { Anchor, Group } from '@mantine/core';
import type { ReactNode } from 'react';

export function Downloads({ id, bytes }: { id: string; bytes: number }): ReactNode {
  const href = `/api/v1/artifacts/${id}/data`;
  return (
    <Group gap="xs">
      <span className="dimmed">{bytes.toLocaleString()} bytes</span>
      <Anchor inherit download href={href}>
        Download
      </Anchor>
      <Anchor inherit download href={`${href}?format=csv`}>
        As CSV
      </Anchor>
    </Group>
  );
}
