import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Tool } from '../api/types';

export function fitsSearch({ bareName, description }: Tool, search: string): boolean {
  const text = `${bareName} ${description}`.toLowerCase();
  return search
    .toLowerCase()
    .split(' ')
    .every((word) => text.includes(word));
}

export function ToolSearch({
  value,
  onChange,
}: {
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  return (
    <TextInput
      type="search"
      aria-label="Find a tool"
      placeholder="Find a tool"
      maw={320}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
