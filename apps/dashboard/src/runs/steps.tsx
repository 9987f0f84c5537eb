import { SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { isNotable, type StepRecord } from '#sequences/record';
import { limitsText, marginText, nameText, readingText, sentText } from '#sequences/report/content/step-text';
import { DataTable } from '../parts/data-table';
import { Empty, Section } from '../parts/page';
import { useQueryParameter } from '../parts/use-query-parameter';
import { StepVerdict } from './verdict';

const COLUMNS: Record<string, (step: StepRecord) => ReactNode> = {
  '#': ({ index }) => index,
  Step: (step) => (
    <div className="step-text">
      {printable(nameText(step))}
      <div className="dimmed">{printable(step.message ?? '')}</div>
    </div>
  ),
  Verdict: (step) => <StepVerdict step={step} />,
  Value: (step) => <div className="step-text">{printable(readingText(step))}</div>,
  Limits: (step) => <div className="step-text">{printable(limitsText(step))}</div>,
  Margin: marginText,
  Sent: (step) => <div className="step-text mono">{printable(sentText(step))}</div>,
  'Raw reply': ({ raw = '' }) => <div className="step-text mono">{printable(raw)}</div>,
  Instrument: ({ device, identity = '' }) => <span title={printable(identity)}>{device}</span>,
};

export function Steps({ steps }: { steps: StepRecord[] }): ReactNode {
  const [which, setWhich] = useQueryParameter('steps');
  const notable = steps.filter(isNotable);
  const showsAll = which !== 'notable';
  return (
    <Section
      title="Steps"
      actions={
        <SegmentedControl
          aria-label="Steps to show"
          value={showsAll ? 'all' : which}
          onChange={setWhich}
          data={[
            { value: 'all', label: `All (${steps.length})` },
            { value: 'notable', label: `Failed or close (${notable.length})` },
          ]}
        />
      }
    >
      <DataTable
        key={which}
        rows={showsAll ? steps : notable}
        keyOf={({ index }) => String(index)}
        columns={COLUMNS}
        empty={<Empty title={showsAll ? 'No step is recorded' : 'No step failed, broke or came close'} />}
      />
    </Section>
  );
}
