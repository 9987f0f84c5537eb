import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import type { RunHead, StepRecord } from '#sequences/record';
import { markOf, type Mark } from '#sequences/report/content/step-text';
import { detailsOf, headlineOf, warningsOf } from '#sequences/report/content/summary';
import { Notice, Status, type Tone } from '../parts/status';

const TONES: Record<Mark['tone'], Tone> = {
  good: 'good',
  caution: 'warn',
  bad: 'bad',
  broken: 'warn',
  neutral: 'idle',
};

export const VERDICTS: Record<RunHead['verdict'], { label: string; tone: Tone }> = {
  pass: { label: 'Passed', tone: 'good' },
  fail: { label: 'Board failed', tone: 'bad' },
  error: { label: 'Test broke', tone: 'warn' },
  aborted: { label: 'Aborted', tone: 'idle' },
  running: { label: 'Running', tone: 'busy' },
};

export function RunVerdict({ verdict }: Pick<RunHead, 'verdict'>): ReactNode {
  return <Status tone={VERDICTS[verdict].tone}>{VERDICTS[verdict].label}</Status>;
}

export function StepVerdict({ step }: { step: StepRecord }): ReactNode {
  const { text, tone } = markOf(step);
  return <span className={`toned nowrap ${TONES[tone]}`}>{text}</span>;
}

/** In the words of the run's reports. */
export function Headline({ run }: { run: RunHead }): ReactNode {
  return (
    <Stack gap="xs" component="section" aria-label="Verdict">
      <Notice tone={VERDICTS[run.verdict].tone}>
        <Text className="toned" fz="1.1rem" fw={600}>
          {headlineOf(run).text}
        </Text>
        {/* A count that keeps changing would have a screen reader speak without a pause. */}
        <div aria-live="off">{printable(detailsOf(run).join('\n'))}</div>
      </Notice>
      {warningsOf(run).map(({ text, tone }) => (
        <Notice key={text} tone={TONES[tone]}>
          {printable(text)}
        </Notice>
      ))}
    </Stack>
  );
}
