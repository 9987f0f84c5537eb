import { Button, Group, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { JsonObject } from '#contracts/json';
import type { Tool } from '../api/types';
import { useLab } from '../live/lab';
import { TimeAgo } from '../parts/time';
import { fieldsOf } from '../tools/fields';
import { FieldInputs, Problems } from '../tools/tool-parts';
import { argumentsIn, senderOf, type Draft } from '../tools/use-tool-form';
import type { Control, Outputs } from './layout';
import { outputStateOf } from './output-state';

export function OutputsBar({
  place,
  outputs,
  controls,
}: {
  place: string;
  outputs: Outputs;
  controls: Control[];
}): ReactNode {
  const lastCalls = useLab((lab) => lab.lastCalls);
  const { isOn, which, source } = outputStateOf(
    outputs,
    controls,
    (tool) => lastCalls[`${place} ${tool.name}`],
  );
  // One channel that is off does not make the instrument safe.
  const [words, tone] =
    isOn === undefined ? ['Unknown', 'idle'] : isOn ? ['On', 'warn'] : ['Off', which ? 'idle' : 'good'];
  return (
    <div className={`outputs ${tone}`} role="group" aria-label={`${place} output`}>
      <div className="output-state">
        <Text size="xs" c="dimmed">
          Output <b>{which}</b>
        </Text>
        <output className="readout status">{words}</output>
        <Text size="xs" c="dimmed" className="wrap">
          {source ? (
            <>
              {isOn === undefined ? 'since' : 'by'} {source.tool.bareName}, <TimeAgo since={source.call.at} />
            </>
          ) : (
            'not read yet'
          )}
        </Text>
      </div>
      {[...outputs.switches, ...outputs.states].map((tool) => (
        <OutputTool key={tool.name} place={place} tool={tool} />
      ))}
    </div>
  );
}

interface Position {
  label: 'On' | 'Off' | 'Read';
  args?: JsonObject;
}

/** Each button has a call of its own, so that Off never waits for an On that is still being confirmed. */
function OutputTool({ place, tool }: { place: string; tool: Tool }): ReactNode {
  const { switches, bareName, description } = tool;
  const fields = fieldsOf(tool.inputSchema);
  const positions = positionsOf(tool);
  const others = fields.filter(
    ({ name }) =>
      typeof switches !== 'object' || name !== switches.argument || positions.some(({ args }) => !args),
  );
  const [texts, setTexts] = useState<Draft>(new Map());
  const [problem, setProblem] = useState<string>();
  const press = async ({ label, args = {} }: Position): Promise<void> => {
    setProblem(undefined);
    const asked = others.filter(({ name }) => !(name in args));
    await senderOf(place, tool, label === 'Off')({ ...argumentsIn(asked, texts), ...args });
  };
  return (
    <Stack gap={2} maw="100%">
      <Group gap={6} align="end">
        <FieldInputs fields={others} shown={texts} edit={setTexts} />
        {positions.map((position) => (
          <OutputButton
            key={position.label}
            label={position.label}
            name={bareName}
            press={() => press(position)}
            onError={({ message }) => setProblem(message)}
          />
        ))}
      </Group>
      <span className="mono dimmed wrap" title={description}>
        {bareName}
      </span>
      <Problems of={[problem]} />
    </Stack>
  );
}

function OutputButton({
  label,
  name,
  press,
  onError,
}: {
  label: Position['label'];
  name: string;
  press: () => Promise<void>;
  onError: (error: Error) => void;
}): ReactNode {
  const call = useMutation({ mutationFn: press, onError });
  return (
    <Button
      size="sm"
      miw={72}
      aria-label={`${label}: ${name}`}
      loading={call.isPending && label !== 'Off'}
      onClick={() => call.mutate()}
    >
      {label}
    </Button>
  );
}

/** If there is more than one way to be on, the viewer chooses it in a field. */
function positionsOf({ switches, inputSchema }: Tool): Position[] {
  if (switches === undefined) return [{ label: 'Read' }];
  if (typeof switches === 'string') return [{ label: switches === 'on' ? 'On' : 'Off' }];
  const { argument, off } = switches;
  const choices = fieldsOf(inputSchema).find(({ name }) => name === argument)?.choices ?? [];
  const on = choices.filter((choice) => !off.includes(choice));
  const isPlain =
    on.length === 1 || (on.length > 0 && on.every((choice) => /^(on|1|true)$/i.test(String(choice))));
  return [
    { label: 'On', args: isPlain ? { [argument]: on[0] } : undefined },
    { label: 'Off', args: { [argument]: off[0] } },
  ];
}
