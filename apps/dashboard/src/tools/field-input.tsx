import { Button, Input, NativeSelect, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Field } from './fields';

const BUTTONS_UP_TO = 4;

interface Props {
  field: Field;
  text: string;
  onChange: (text: string) => void;
}

export function hasButtons({ sort, choices }: Field): boolean {
  return sort === 'choice' && choices.length <= BUTTONS_UP_TO;
}

export function FieldInput({ field, text, onChange }: Props): ReactNode {
  const { name, sort, choices, unit, hint, description, isRequired } = field;
  const label = (
    <>
      {name}{' '}
      {hint && (
        <Text span inherit c="dimmed" fw={400}>
          {hint}
        </Text>
      )}
    </>
  );
  if (hasButtons(field))
    return (
      <Input.Wrapper size="xs" label={label} labelElement="div" title={description}>
        <Switch
          field={field}
          text={text}
          onChange={(next) => onChange(next === text && !isRequired ? '' : next)}
        />
      </Input.Wrapper>
    );
  const shared = {
    label,
    title: description,
    value: text,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  if (sort === 'choice')
    return (
      <NativeSelect
        {...shared}
        data={[
          '',
          ...choices.map((choice) => ({ value: JSON.stringify(choice), label: choiceText(choice) })),
        ]}
      />
    );
  return (
    <TextInput
      {...shared}
      w={sort === 'number' ? undefined : 220}
      miw={sort === 'number' ? 110 : undefined}
      inputSize={sort === 'number' ? '8' : undefined}
      placeholder={sort === 'json' ? 'JSON' : isRequired ? undefined : 'optional'}
      rightSection={
        unit && (
          <Text size="xs" c="dimmed" pr={6}>
            {unit}
          </Text>
        )
      }
      rightSectionWidth={unit && 16 + 8 * unit.length}
      autoComplete="off"
      autoCapitalize="none"
    />
  );
}

/** Buttons rather than a slider, since it must be able to show that nobody knows its position. */
export function Switch({ field, text, onChange }: Props): ReactNode {
  return (
    <Button.Group aria-label={field.name}>
      {field.choices.map((choice) => {
        const json = JSON.stringify(choice);
        return (
          <Button
            key={json}
            aria-pressed={json === text}
            variant={json === text ? 'filled' : 'default'}
            onClick={() => onChange(json)}
          >
            {choiceText(choice)}
          </Button>
        );
      })}
    </Button.Group>
  );
}

function choiceText(choice: unknown): string {
  if (typeof choice === 'boolean') return choice ? 'On' : 'Off';
  return typeof choice === 'string' ? choice : JSON.stringify(choice);
}
