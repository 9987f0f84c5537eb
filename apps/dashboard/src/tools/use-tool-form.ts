import { useMutation } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { isJsonObject, type JsonObject } from '#contracts/json';
import type { LastCall, Tool } from '../api/types';
import { useLab } from '../live/lab';
import { resultOfCall } from './call-tool';
import { argumentsOf, fieldsOf, textOf, type Field } from './fields';

const SETTLED_AFTER_MS = 1000;

/** The text of each field, by its name. */
export type Draft = Map<string, string>;
export type Send = (args: JsonObject) => Promise<unknown>;

export interface ToolForm {
  fields: Field[];
  shown: Draft;
  isEdited: boolean;
  edit: (draft: Draft | undefined) => void;
  run: (texts: Draft) => void;
  isRunning: boolean;
  /** Why the viewer's last press was not sent, or failed. */
  problems: string[];
  last?: LastCall;
  result: unknown;
}

export function argumentsIn(fields: Field[], texts: Draft): JsonObject {
  return argumentsOf(fields, (field) => texts.get(field.name) ?? '');
}

export function senderOf(place: string, { name }: Tool, isUrgent = false): Send {
  return (args) => resultOfCall(name, { ...args, bench: place }, isUrgent);
}

export function useLastCall(place: string, tool: Tool): LastCall | undefined {
  return useLab(({ lastCalls }) => lastCalls[`${place} ${tool.name}`]);
}

/** A tool's arguments are those of its last call, whoever made that. What the viewer is typing stays as it is. */
export function useToolForm(place: string, tool: Tool, send = senderOf(place, tool)): ToolForm {
  const fields = fieldsOf(tool.inputSchema);
  const last = useLastCall(place, tool);
  const lastArguments =
    last?.outcome === 'ok' && isJsonObject(last.arguments)
      ? new Map(Object.entries(last.arguments))
      : undefined;
  // All fields at once, so that another's call cannot change the rest under the viewer's hands.
  const [draft, setDraft] = useState<Draft>();
  const shown =
    draft ?? new Map(fields.map((field) => [field.name, textOf(field, lastArguments?.get(field.name))]));
  const call = useMutation({
    mutationFn: (texts: Draft) => send(argumentsIn(fields, texts)),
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
  return {
    fields,
    shown,
    isEdited: draft !== undefined,
    edit: setDraft,
    run,
    isRunning: call.isPending,
    problems: [unsent, call.error?.message].filter((problem) => problem !== undefined),
    last,
    result: resultOf(last, call.data),
  };
}

/** The history keeps only the start of a large result, so that shows whole only if it is the viewer's own. */
export function resultOf(last: LastCall | undefined, own?: unknown): unknown {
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
