import { Button, Group, Stack } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Tool } from '../api/types';
import { fieldsOf } from '../tools/fields';
import { LastCaller, Problems, submitting, ToolInputs, ToolTitle } from '../tools/tool-parts';
import { argumentsIn, senderOf, useToolForm } from '../tools/use-tool-form';
import { Reading } from './reading';
import { SweepForm } from './sweep-form';
import type { InstrumentJobs } from './use-instrument-jobs';

interface Props {
  place: string;
  tool: Tool;
  getter?: Tool;
  jobs: InstrumentJobs;
}

/** A property: what the instrument says that it is, beside what it was last told. */
export function SettingRow({ place, tool, getter, jobs }: Props): ReactNode {
  const [isSweeping, setSweeping] = useState(false);
  const form = useToolForm(place, tool);
  const read = useMutation({
    mutationFn: (by: Tool) => senderOf(place, by)(argumentsIn(fieldsOf(by.inputSchema), form.shown)),
  });
  const stream = useMutation({
    mutationFn: (by: Tool) => jobs.startStream(by, argumentsIn(fieldsOf(by.inputSchema), form.shown)),
  });
  return (
    <div className="tool setting" role="group" aria-label={`${place} ${tool.bareName}`}>
      <ToolTitle tool={tool} />
      <Group gap={6} wrap="nowrap" justify="space-between" align="center" style={{ alignSelf: 'start' }}>
        {getter && (
          <>
            <Reading place={place} tool={getter} setting={form.last} />
            <Button flex="none" ml="auto" loading={read.isPending} onClick={() => read.mutate(getter)}>
              Read
            </Button>
            {getter.reading?.streamable && (
              <Button flex="none" loading={stream.isPending} onClick={() => stream.mutate(getter)}>
                Stream
              </Button>
            )}
          </>
        )}
      </Group>
      <Stack gap={6} fz="xs">
        <form onSubmit={submitting(form)}>
          <Group gap="6px" align="end">
            <ToolInputs form={form} verb="Set" />
            {tool.sweeps && (
              <Button aria-expanded={isSweeping} onClick={() => setSweeping(!isSweeping)}>
                Sweep…
              </Button>
            )}
            <LastCaller form={form} />
          </Group>
        </form>
        {isSweeping && (
          <SweepForm tool={tool} given={form.shown} jobs={jobs} onStarted={() => setSweeping(false)} />
        )}
        <Problems of={[...form.problems, read.error?.message, stream.error?.message]} />
      </Stack>
    </div>
  );
}
