import { Button, Group, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode, SubmitEvent } from 'react';
import { useAction } from '../api/use-action';
import { Dialog } from './dialog';
import { Notice } from './status';

/** A form's values, by the names of its fields. */
export class Fields {
  constructor(private readonly data: FormData) {}

  exact(name: string): string {
    const value = this.data.get(name);
    return typeof value === 'string' ? value : '';
  }

  text(name: string): string {
    return this.exact(name).trim();
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  /** Separated by commas. */
  list(name: string): string[] | undefined {
    return this.optional(name)
      ?.split(',')
      .map((item) => item.trim())
      .filter(Boolean);
  }

  checked(name: string): string[] {
    return this.data.getAll(name).filter((value) => typeof value === 'string');
  }

  isOn(name: string): boolean {
    return this.data.has(name);
  }

  file(name: string): File {
    return this.data.get(name) as File;
  }
}

interface FormProps<Result> {
  label: string;
  act: (fields: Fields) => Promise<Result>;
  isDangerous?: boolean;
  /** Takes the form's place once it is done. */
  result?: (result: Result) => ReactNode;
  onDone?: (result: Result) => void;
  /** Another button, before the form's own. */
  beside?: ReactNode;
  children?: ReactNode;
}

export function ActionForm<Result>({
  label,
  act,
  isDangerous,
  result,
  onDone,
  beside,
  children,
}: FormProps<Result>): ReactNode {
  const action = useAction(act);
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    // React passes events out of a dialog to a form around its button.
    event.stopPropagation();
    if (!action.isPending)
      action.mutate(new Fields(new FormData(event.currentTarget)), { onSuccess: onDone });
  };
  if (result && action.isSuccess) return result(action.data);
  return (
    <form onSubmit={submit}>
      <Stack gap="xs">
        {children}
        {action.error && <Notice tone="bad">{action.error.message}</Notice>}
        <Group justify="end" mt={4} gap="xs">
          {beside}
          <Button
            type="submit"
            variant="filled"
            color={isDangerous ? 'red' : undefined}
            loading={action.isPending}
          >
            {label}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** A button that opens a form. */
export function FormDialog<Result>({
  title,
  button,
  size,
  ...form
}: FormProps<Result> & {
  title: string;
  size?: string;
  button?: ButtonProps & { 'aria-label'?: string };
}): ReactNode {
  const [isOpen, dialog] = useDisclosure();
  return (
    <>
      <Button onClick={dialog.open} {...button}>
        {button?.children ?? title}
      </Button>
      <Dialog
        opened={isOpen}
        onClose={dialog.close}
        title={title}
        size={size ?? (form.result ? 'lg' : 'md')}
        closeOnClickOutside={false}
      >
        <ActionForm {...form} onDone={form.result ? undefined : dialog.close} />
      </Dialog>
    </>
  );
}
