import {
  constructFromEvents,
  EVENT_ID,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
  type Event,
} from 'js-yaml';
import { BenchgateError, messageOf, type ErrorCode } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import type { Path } from './flaw.js';
import { respell } from './tool-names.js';

// Scalars stay as typed, and the format says what each is. So `ON` is a label, and `1e-6` a number.
const SCALARS_AS_TEXT = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

interface Position {
  offset: number;
  children?: Map<string, Position>;
}

export interface TextYaml {
  /** Without a byte-order mark, and with plain line ends. */
  text: string;
  content: unknown;
  /** Of the key or item that a path leads to, or of the last one on the way that exists. */
  lineOf: (path: Path) => number;
}

/** Uses js-yaml, which reads a library of profiles some 15 times as fast as the `yaml` package. */
export function parseTextYaml(
  written: string,
  fileName: string,
  { code, laterKeyCounts = false }: { code: ErrorCode; laterKeyCounts?: boolean },
): TextYaml {
  const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  try {
    if (text.startsWith('```')) throw new Error('remove the Markdown fence around the YAML');
    const events = parseEvents(text, { maxDepth: LIMITS.nestingDepth });
    const [content, ...others] = constructFromEvents(events, {
      source: text,
      schema: SCALARS_AS_TEXT,
      json: laterKeyCounts,
      maxTotalMergeKeys: LIMITS.yamlMergedKeys,
    }).filter((document) => document !== null);
    if (others.length > 0) throw new Error('the file holds several YAML documents; give each its own file');
    if (events.some(({ type }) => type === EVENT_ID.ALIAS)) assertBoundedExpansion(content);

    let root: Position | undefined;
    let lineEnds: number[] | undefined;
    const lineOf = (path: Path): number => {
      const offset = offsetOf((root ??= positionsOf(text, events)), path);
      lineEnds ??= [...Array.from(text.matchAll(/\n/g), ({ index }) => index), Infinity];
      return lineEnds.findIndex((end) => end >= offset) + 1;
    };
    return { text, content, lineOf };
  } catch (error) {
    const [line = 0, cause] =
      error instanceof YAMLException ? [error.mark?.line, error.reason] : [0, messageOf(error)];
    throw new BenchgateError(code, `${fileName}:${line + 1}: ${cause}`);
  }
}

function assertBoundedExpansion(content: unknown): void {
  let left = LIMITS.yamlExpandedCharacters;
  const measure = (value: unknown, depth: number): void => {
    left -= typeof value === 'string' ? value.length + 1 : 1;
    if (left < 0 || depth > LIMITS.nestingDepth) {
      throw new Error(`its aliases expand to more than ${LIMITS.yamlExpandedCharacters} characters`);
    }
    if (typeof value !== 'object' || value === null) return;
    const parts = Array.isArray(value) ? value : Object.entries(value).flat();
    for (const part of parts) measure(part, depth + 1);
  };
  measure(content, 0);
}

function positionsOf(text: string, events: Event[]): Position {
  let next = 1;
  const read = (): Position => {
    const event = events[next++];
    if (event?.type === EVENT_ID.SCALAR) return { offset: Math.max(0, event.valueStart) };
    if (event?.type === EVENT_ID.ALIAS) return { offset: event.anchorStart };
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return { offset: 0 };
    const children = new Map<string, Position>();
    for (let first = events[next]; first && first.type !== EVENT_ID.POP; first = events[next]) {
      const item = read();
      if (event.type === EVENT_ID.SEQUENCE) children.set(String(children.size), item);
      else {
        const key = first.type === EVENT_ID.SCALAR ? getScalarValue(text, first) : '';
        children.set(key, { offset: item.offset, children: read().children });
      }
    }
    next++;
    return { offset: event.start, children };
  };
  return read();
}

function offsetOf({ offset, children }: Position, [step, ...rest]: Path): number {
  if (step === undefined || !children) return offset;
  const child =
    children.get(String(step)) ?? [...children].find(([key]) => respell(key.trim()) === step)?.[1];
  return child ? offsetOf(child, rest) : offset;
}
