import { Text } from '@mantine/core';
import { diffArrays } from 'diff';
import { useMemo, type ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { scriptLines } from '#contracts/script-run';

const CONTEXT_LINES = 4;
const COMPARE_MS = 500;

/** The lines that differ, with a few around them. */
export function Diff({ before, after }: { before: string; after: string }): ReactNode {
  const changes = useMemo(
    () => diffArrays(scriptLines(before.trimEnd()), scriptLines(after.trimEnd()), { timeout: COMPARE_MS }),
    [before, after],
  );
  if (!changes) return <Text>They differ too much to be compared. Read the whole text.</Text>;
  if (!changes.some(({ added, removed }) => added || removed)) return <Text>No line differs.</Text>;
  return (
    <pre className="code mono whole">
      {changes.flatMap(({ added, removed, value }, part) => {
        if (!added && !removed)
          return (
            <Unchanged key={part} lines={value} isFirst={part === 0} isLast={part === changes.length - 1} />
          );
        const [Line, tone, sign] = added ? (['ins', 'good', '+'] as const) : (['del', 'bad', '−'] as const);
        return value.map((line, index) => (
          <Line key={`${part} ${index}`} className={`line ${tone}`} data-line={sign}>
            {printable(line)}
          </Line>
        ));
      })}
    </pre>
  );
}

function Unchanged({
  lines,
  isFirst,
  isLast,
}: {
  lines: string[];
  isFirst: boolean;
  isLast: boolean;
}): ReactNode {
  const [head, tail] = [isFirst ? 0 : CONTEXT_LINES, isLast ? 0 : CONTEXT_LINES];
  const hidden = lines.length - head - tail;
  const shown = lines.map((line, index) => (
    <span key={index} className="line" data-line="">
      {printable(line)}
    </span>
  ));
  if (hidden < 2) return shown;
  return shown.toSpliced(
    head,
    hidden,
    <span key="hidden" className="line dimmed" data-line="⋯">
      {hidden} lines are the same
    </span>,
  );
}
