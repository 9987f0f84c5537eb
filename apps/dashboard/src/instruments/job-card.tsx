import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { Status, type Tone } from '../parts/status';
import { Problems } from '../tools/tool-parts';
import type { InstrumentJob } from './use-instrument-jobs';

const STATES = {
  running: ['running', 'busy'],
  done: ['ended', 'idle'],
  cancelled: ['stopped', 'idle'],
  failed: ['failed', 'bad'],
} satisfies Record<string, [string, Tone]>;

export interface JobProps {
  job: InstrumentJob;
  onClose: () => void;
}

interface Props extends JobProps {
  state?: keyof typeof STATES;
  /** The buttons that end it. */
  stops: ReactNode;
  problems: (string | undefined)[];
  children: ReactNode;
}

export function JobCard({ job, state = 'running', stops, problems, onClose, children }: Props): ReactNode {
  const title = `${job.sort === 'stream' ? 'Stream' : 'Sweep'} of ${job.title}`;
  const [words, tone] = STATES[state];
  return (
    <div className="instrument-job" role="group" aria-label={title}>
      <Group gap="4px 10px">
        <b className="wrap">{title}</b>
        <Status tone={tone}>{words}</Status>
        <Group gap={6} ml="auto">
          {state === 'running' ? stops : <Button onClick={onClose}>Close</Button>}
        </Group>
      </Group>
      {children}
      <Problems of={problems} />
    </div>
  );
}
