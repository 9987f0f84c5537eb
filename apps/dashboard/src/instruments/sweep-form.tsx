import { Button, Group } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { Tool } from '../api/types';
import { fieldsOf, type Field } from '../tools/fields';
import { FieldInputs, Problems } from '../tools/tool-parts';
import { argumentsIn, type Draft } from '../tools/use-tool-form';
import type { InstrumentJobs } from './use-instrument-jobs';

interface Props {
  tool: Tool;
  /** The setting's own fields, of which a sweep starts with those such as the channel. */
  given: Draft;
  jobs: InstrumentJobs;
  onStarted: () => void;
}

export function SweepForm({ tool, given, jobs, onStarted }: Props): ReactNode {
  const fields = fieldsOf(tool.rampSchema ?? tool.inputSchema);
  const { unit, hint = '' } = fields.find(({ name }) => name === tool.sweeps) ?? {};
  const others = fields.filter(({ name }) => name !== tool.sweeps && name !== 'sweep_rate');
  const number = { sort: 'number' as const, isRequired: true, choices: [] };
  // An instrument that ramps by itself has a unit of its own for the rate.
  const ownRate = fields.find(({ name }) => name === 'sweep_rate');
  const course: Field[] = [
    { ...number, name: 'target', unit, hint },
    { ...(ownRate ?? { unit: `${unit ?? ''}/s`, hint: '' }), ...number, name: 'rate' },
  ];
  const [courseTexts, setCourseTexts] = useState<Draft>(new Map());
  const [otherTexts, setOtherTexts] = useState(given);
  const start = useMutation({
    mutationFn: () => {
      const { target, rate } = argumentsIn(course, courseTexts);
      return jobs.startSweep(tool, argumentsIn(others, otherTexts), {
        target_value: target,
        sweep_rate: rate,
      });
    },
    onSuccess: onStarted,
  });
  return (
    <form
      aria-label={`Sweep ${tool.bareName}`}
      onSubmit={(event) => {
        event.preventDefault();
        if (!start.isPending) start.mutate();
      }}
    >
      <Group gap={6} align="end" mb={6}>
        <FieldInputs fields={course} shown={courseTexts} edit={setCourseTexts} />
        <FieldInputs fields={others} shown={otherTexts} edit={setOtherTexts} />
        <Button type="submit" variant="filled" loading={start.isPending}>
          Start
        </Button>
      </Group>
      <Problems of={[start.error?.message]} />
    </form>
  );
}
