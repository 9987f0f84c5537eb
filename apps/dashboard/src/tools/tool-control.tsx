import { Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Tool } from '../api/types';
import { ResultView } from './result-view';
import { LastCaller, Problems, submitting, ToolInputs, ToolTitle } from './tool-parts';
import { useToolForm, type Send } from './use-tool-form';

/** One tool, with the arguments and the result of its last call. */
export function ToolControl({ place, tool, send }: { place: string; tool: Tool; send?: Send }): ReactNode {
  const form = useToolForm(place, tool, send);
  const { result } = form;
  return (
    <form className="tool" aria-label={`${place} ${tool.bareName}`} onSubmit={submitting(form)}>
      <ToolTitle tool={tool} />
      <Stack gap={6} fz="xs">
        <Group gap="6px 10px" align="end">
          <ToolInputs form={form} verb={tool.risk === 'read-only' ? 'Read' : 'Run'} />
          <LastCaller form={form} />
        </Group>
        <Problems of={form.problems} />
        {result !== undefined && result !== null && (
          <output>
            <ResultView value={result} />
          </output>
        )}
      </Stack>
    </form>
  );
}
