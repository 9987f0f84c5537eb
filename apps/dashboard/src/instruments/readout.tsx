import { Button, Group, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Tool } from '../api/types';
import { Status } from '../parts/status';
import { Problems, submitting, ToolInputs } from '../tools/tool-parts';
import { argumentsIn, useToolForm } from '../tools/use-tool-form';
import { Reading } from './reading';
import type { InstrumentJobs } from './use-instrument-jobs';

export function Readout({
  place,
  tool,
  jobs,
}: {
  place: string;
  tool: Tool;
  jobs: InstrumentJobs;
}): ReactNode {
  const form = useToolForm(place, tool);
  const stream = useMutation({
    mutationFn: () => jobs.startStream(tool, argumentsIn(form.fields, form.shown)),
  });
  return (
    <form className="readout-tile" aria-label={`${place} ${tool.bareName}`} onSubmit={submitting(form)}>
      <Text size="xs" title={tool.description}>
        <b className="mono wrap">{tool.bareName}</b>{' '}
        {tool.risk === 'dangerous' && <Status tone="bad">dangerous</Status>}
      </Text>
      <Reading place={place} tool={tool} />
      <Group gap={6} align="end" mt="auto">
        <ToolInputs form={form} verb="Read" />
        {tool.reading?.streamable && (
          <Button loading={stream.isPending} onClick={() => stream.mutate()}>
            Stream
          </Button>
        )}
      </Group>
      <Problems of={[...form.problems, stream.error?.message]} />
    </form>
  );
}
