import { Anchor, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import type { Tone } from '../parts/status';
import { Source } from '../parts/text';
import type { Review, Sequence } from './sequence';

type Kind = Review['notes'][number]['kind'] | 'problem';
type Remark = Review['problems'][number] & { kind: Kind };

const KINDS: Record<Kind, { title: string; tone: Tone }> = {
  problem: { title: 'Cannot run', tone: 'bad' },
  dangerous: { title: 'Dangerous step', tone: 'bad' },
  raw_scpi: { title: 'Raw SCPI', tone: 'bad' },
  unit_on_trust: { title: 'Unit taken on trust', tone: 'warn' },
  output_left_on: { title: 'Output left on', tone: 'warn' },
  no_settling: { title: 'No settling time', tone: 'warn' },
  cannot_fail: { title: 'Cannot fail', tone: 'warn' },
};

/** The gravest first. */
function remarksOf({ problems, notes }: Review): Remark[] {
  const rankOf = ({ kind }: Remark): number => Object.keys(KINDS).indexOf(kind);
  return [...problems.map((problem) => ({ ...problem, kind: 'problem' as const })), ...notes].sort(
    (a, b) => rankOf(a) - rankOf(b),
  );
}

/** `linksToSource` is for a list that has a `RemarkedSource` in reach. */
export function Remarks({ review, linksToSource }: { review: Review; linksToSource?: boolean }): ReactNode {
  const remarks = remarksOf(review);
  if (remarks.length === 0) return <Text c="dimmed">No review notes.</Text>;
  return (
    <Stack gap={4}>
      {remarks.map(({ kind, line, step, text }, index) => (
        <div key={index} className={`notice ${KINDS[kind].tone}`}>
          <strong className="toned">{KINDS[kind].title}</strong>
          {' at '}
          {linksToSource ? (
            <Anchor inherit underline="always" href={`#line-${line}`}>
              line {line}
            </Anchor>
          ) : (
            `line ${line}`
          )}
          {step && `, ${printable(step)}`}
          <div>{printable(text)}</div>
        </div>
      ))}
    </Stack>
  );
}

/** Under each line, what any bench's review says of it. */
export function RemarkedSource({ sequence: { yaml, reviews } }: { sequence: Sequence }): ReactNode {
  const distinct = new Map(
    reviews.flatMap(remarksOf).map((remark) => [`${remark.line} ${remark.text}`, remark]),
  );
  const byLine = Map.groupBy(distinct.values(), ({ line }) => line);
  return (
    <Source
      code={yaml}
      below={(line) =>
        byLine.get(line)?.map(({ kind, text }, index) => (
          <span
            key={text}
            id={index === 0 ? `line-${line}` : undefined}
            className={`remark notice ${KINDS[kind].tone}`}
          >
            <strong className="toned">{KINDS[kind].title}:</strong> {printable(text)}
          </span>
        ))
      }
    />
  );
}
