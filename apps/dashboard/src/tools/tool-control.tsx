import { Button, Group, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { isJsonObject } from '#contracts/json';
import type { LastCall, Tool } from '../api/types';
import { useLab } from '../live/lab';
import { Notice, Outcome, Status } from '../parts/status';
import { timeText } from '../parts/time';
import { resultOfCall } from './call-tool';
import { FieldInput, hasButtons, Switch } from './field-input';
import { argumentsOf, fieldsOf, textOf, type Field } from './fields';
import { ResultView } from './result-view';

const SETTLED_AFTER_MS = 1000;

type Draft = Map<string, string>;

/** One tool, with the arguments of its last call, whoever made that. What the viewer is typing stays as it is. */
export function ToolControl({ place, tool }: { place: string; tool: Tool }): ReactNode {
  const { name, bareName, description, risk } = tool;
  const fields = fieldsOf(tool.inputSchema);
  const last = useLab(({ lastCalls }) => lastCalls[`${place} ${name}`]);
  const lastArguments =
    last?.outcome === 'ok' && isJsonObject(last.arguments)
      ? new Map(Object.entries(last.arguments))
      : undefined;
  // All fields at once, so that another's call cannot change the rest under the viewer's hands.
  const [draft, setDraft] = useState<Draft>();
  const shown =
    draft ?? new Map(fields.map((field) => [field.name, textOf(field, lastArguments?.get(field.name))]));
  const call = useMutation({
    mutationFn: (texts: Draft) =>
      resultOfCall(name, { ...argumentsOf(fields, (field) => texts.get(field.name) ?? ''), bench: place }),
    onSuccess: (_, sent) => setDraft((latest) => (latest === sent ? undefined : latest)),
  });
  const [unsent, setUnsent] = useState<string>();
  const shownText = JSON.stringify([...shown]);
  const movedAt = useRef(0);
  useEffect(() => void (movedAt.current = performance.now()), [shownText]);
  const run = (texts: Draft): void => {
    const isOthers = texts === shown && !draft && shownText !== JSON.stringify([...(call.variables ?? [])]);
    const hasJustMoved =
      isOthers && fields.length > 0 && performance.now() - movedAt.current < SETTLED_AFTER_MS;
    if (call.isPending) return setUnsent('NOT SENT: the last call is still running.');
    setUnsent(
      hasJustMoved
        ? 'NOT SENT: another call has just changed these values. Check them, and press again.'
        : undefined,
    );
    if (!hasJustMoved) call.mutate(texts);
  };
  const withText = (field: Field, text: string): Draft => new Map(shown).set(field.name, text);
  const [only] = fields.length === 1 ? fields.filter((field) => hasButtons(field) && field.isRequired) : [];
  const result = resultOf(last, call.data);
  return (
    <form
      className="tool"
      aria-label={`${place} ${bareName}`}
      onSubmit={(event) => {
        event.preventDefault();
        run(shown);
      }}
    >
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
      <Stack gap={6} fz="xs">
        <Group gap="6px 10px" align="end">
          {only ? (
            <Switch
              field={only}
              text={shown.get(only.name) ?? ''}
              onChange={(text) => run(withText(only, text))}
            />
          ) : (
            <>
              {fields.map((field) => (
                <FieldInput
                  key={field.name}
                  field={field}
                  text={shown.get(field.name) ?? ''}
                  onChange={(text) => setDraft(withText(field, text))}
                />
              ))}
              <Button type="submit" variant={draft ? 'filled' : 'default'} aria-busy={call.isPending}>
                {call.isPending ? 'Running' : risk === 'read-only' ? 'Read' : 'Run'}
              </Button>
              {draft && <Button onClick={() => setDraft(undefined)}>Discard</Button>}
            </>
          )}
          {only && call.isPending && <Status tone="busy">Running</Status>}
          {last && (
            <Text key={last.id} size="xs" c="dimmed" className="flash" ml="auto" pb={4}>
              {last.outcome !== 'ok' && <Outcome outcome={last.outcome} />} {last.user ?? 'safe state'},{' '}
              {timeText(last.at, true)}
            </Text>
          )}
        </Group>
        {unsent && <Notice tone="bad">{unsent}</Notice>}
        {call.error && <Notice tone="bad">{call.error.message}</Notice>}
        {result !== undefined && result !== null && (
          <output>
            <ResultView value={result} />
          </output>
        )}
      </Stack>
    </form>
  );
}

/** The history keeps only the start of a large result, so that shows whole only if it is the viewer's own. */
function resultOf(last: LastCall | undefined, own: unknown): unknown {
  if (!last) return own;
  if (last.outcome !== 'ok' || last.detail === null) return undefined;
  try {
    return JSON.parse(last.detail);
  } catch {
    return own !== undefined && JSON.stringify(own).startsWith(last.detail.slice(0, -1))
      ? own
      : 'A large result. Activity has its start.';
  }
}
