import { Button, Text, type ButtonProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { tell, useAction } from '../api/use-action';
import { FormDialog } from './action-form';

interface Props extends ButtonProps {
  act: () => Promise<unknown>;
  children: string;
  /** What it acts on, for a button in a row of many. */
  subject?: string;
  /** What will happen. With this, the person is asked first. */
  warning?: string;
}

export function ActionButton({ act, subject, warning, ...rest }: Props): ReactNode {
  const action = useAction(act, (error) => tell(error.message, true));
  const title = subject === undefined ? rest.children : `${rest.children} ${subject}`;
  const button = { size: subject === undefined ? 'xs' : 'compact-xs', 'aria-label': title, ...rest };
  if (warning === undefined)
    return <Button {...button} loading={action.isPending} onClick={() => action.mutate(undefined)} />;
  return (
    <FormDialog title={title} label={rest.children} button={button} act={act} isDangerous>
      <Text>{warning}</Text>
    </FormDialog>
  );
}
