import { NativeSelect, TextInput, type ComboboxItem } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useQueryParameter } from './use-query-parameter';

export interface FilterProps {
  /** Of its parameter in the address. */
  name: string;
  label: string;
  width?: number;
}

/** It takes whole names, so it applies at Enter or on leaving it. */
export function TextFilter({ name, label, width = 96 }: FilterProps): ReactNode {
  const [value, set] = useQueryParameter(name);
  const [typed, setTyped] = useState<string>();
  const apply = (): void => {
    if (typed !== undefined) set(typed.trim());
    setTyped(undefined);
  };
  return (
    <TextInput
      label={label}
      placeholder="any"
      w={width}
      autoCapitalize="none"
      value={typed ?? value}
      onChange={(event) => setTyped(event.target.value)}
      onBlur={apply}
      onKeyDown={({ key }) => (key === 'Enter' ? apply() : undefined)}
    />
  );
}

export function ChoiceFilter({
  name,
  label,
  width = 104,
  choices,
}: FilterProps & { choices: readonly (string | ComboboxItem)[] }): ReactNode {
  const [value, set] = useQueryParameter(name);
  return (
    <NativeSelect
      label={label}
      w={width}
      data={[{ value: '', label: 'any' }, ...choices]}
      value={value}
      onChange={(event) => set(event.target.value)}
    />
  );
}
