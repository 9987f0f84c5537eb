import { Button, Group, Stack, Text } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { Fragment, useRef, type ReactNode } from 'react';
import { scriptLines } from '#contracts/script-run';
import { printable } from '#contracts/printable';

export function Code({ children, isWhole }: { children: string; isWhole?: boolean }): ReactNode {
  return (
    <pre className={`code mono ${isWhole ? 'whole' : ''}`} tabIndex={0}>
      {printable(children)}
    </pre>
  );
}

/** Never scrolls by itself, so that no line is out of sight of someone who reads to the end. */
export function Source({ code, below }: { code: string; below?: (line: number) => ReactNode }): ReactNode {
  return (
    <pre className="code mono whole">
      {scriptLines(code.trimEnd()).map((line, index) => (
        <Fragment key={index}>
          <span className="line" data-line={index + 1}>
            {printable(line)}
          </span>
          {below?.(index + 1)}
        </Fragment>
      ))}
    </pre>
  );
}

export function Copyable({ text, hint }: { text: string; hint: ReactNode }): ReactNode {
  const clipboard = useClipboard();
  const shown = useRef<HTMLDivElement>(null);
  const copy = (): void => {
    // Without HTTPS a page has no clipboard, and the keyboard has to do.
    if (shown.current) getSelection()?.selectAllChildren(shown.current);
    clipboard.copy(text);
  };
  return (
    <Stack gap={6}>
      <Group justify="space-between" wrap="nowrap">
        <Text size="xs" c="dimmed">
          {hint}
        </Text>
        <Button onClick={copy} flex="none">
          {clipboard.copied ? 'Copied' : 'Copy'}
        </Button>
      </Group>
      <div ref={shown}>
        <Code>{text}</Code>
      </div>
    </Stack>
  );
}

/** Leaves out those without a value. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(([name, value]) =>
        value === undefined || value === null || value === '' ? null : (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ),
      )}
    </dl>
  );
}
