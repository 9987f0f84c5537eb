import { Button, Group, Text } from '@mantine/core';
import type { ReactNode, SyntheticEvent } from 'react';
import type { Tool } from '../api/types';
import { Notice, Outcome, Status } from '../parts/status';
import { timeText } from '../parts/time';
import { FieldInput, hasButtons, Switch } from './field-input';
import type { Field } from './fields';
import type { ToolForm } from './use-tool-form';

export function ToolTitle({ tool: { bareName, description, risk } }: { tool: Tool }): ReactNode {
  return (
    <div>
      <Group gap="0 8px">
        <span className="mono wrap">
          <b>{bareName}</b>
        </span>
        {risk === 'dangerous' && (
          <Text size="xs">
            <Status tone="bad">dangerous</Status>
          </Text>
        )}
      </Group>
      <Text size="xs" c="dimmed" className="wrap">
        {description}
      </Text>
    </div>
  );
}

export function submitting({ run, shown }: ToolForm): (event: SyntheticEvent) => void {
  return (event) => {
    event.preventDefault();
    run(shown);
  };
}

export function FieldInputs({
  fields,
  shown,
  edit,
}: Pick<ToolForm, 'fields' | 'shown'> & { edit: (texts: ToolForm['shown']) => void }): ReactNode {
  return fields.map((field) => (
    <FieldInput
      key={field.name}
      field={field}
      text={shown.get(field.name) ?? ''}
      onChange={(text) => edit(new Map(shown).set(field.name, text))}
    />
  ));
}

/** The fields and the button that sends them. A switch that is the only argument sends at once. */
export function ToolInputs({ form, verb }: { form: ToolForm; verb: string }): ReactNode {
  const { fields, shown, isEdited, isRunning, edit, run } = form;
  const isSwitch = (field: Field): boolean => hasButtons(field) && field.isRequired;
  const only = fields.length === 1 ? fields.find(isSwitch) : undefined;
  if (only)
    return (
      <>
        <Switch
          field={only}
          text={shown.get(only.name) ?? ''}
          onChange={(text) => run(new Map([[only.name, text]]))}
        />
        {isRunning && <Status tone="busy">Running</Status>}
      </>
    );
  return (
    <>
      <FieldInputs fields={fields} shown={shown} edit={edit} />
      <Button type="submit" variant={isEdited ? 'filled' : 'default'} aria-busy={isRunning}>
        {isRunning ? 'Running' : verb}
      </Button>
      {isEdited && <Button onClick={() => edit(undefined)}>Discard</Button>}
    </>
  );
}

export function LastCaller({ form: { last } }: { form: ToolForm }): ReactNode {
  return (
    last && (
      <Text key={last.id} size="xs" c="dimmed" className="flash" ml="auto" pb={4}>
        {last.outcome !== 'ok' && <Outcome outcome={last.outcome} />} {last.user ?? 'safe state'},{' '}
        {timeText(last.at, true)}
      </Text>
    )
  );
}

export function Problems({ of }: { of: (string | undefined)[] }): ReactNode {
  return of.map(
    (problem, index) =>
      problem && (
        <Notice key={index} tone="bad" fz="xs">
          {problem}
        </Notice>
      ),
  );
}
