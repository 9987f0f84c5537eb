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
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import type { Path } from './flaw.js';
import { snakeCase } from './scalars.js';

// Scalars stay as typed, and the format says what each is. So `ON` is a label, and `1e-6` a number.
const SCALARS_AS_TEXT = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

interface Position {
  offset: number;
  children?: Map<string, Position>;
}

export interface ProfileYaml {
  content: unknown;
  /** `file:line` of the key or item that a path leads to, or of the last one on the way that exists. */
  placeOf: (path: Path) => string;
}

/** Uses js-yaml, which reads a library of profiles some 15 times as fast as the `yaml` package. */
export function parseProfileYaml(text: string, fileName: string): ProfileYaml {
  try {
    const events = parseEvents(text, { maxDepth: LIMITS.nestingDepth });
    // With `json`, the later of two equal keys counts, as in PyYAML.
    const [content, ...others] = constructFromEvents(events, {
      source: text,
      schema: SCALARS_AS_TEXT,
      json: true,
      maxTotalMergeKeys: LIMITS.profileMergedKeys,
    }).filter((document) => document !== null);
    if (others.length > 0) throw new Error('the file holds several YAML documents; give each its own file');
    if (events.some(({ type }) => type === EVENT_ID.ALIAS)) assertBoundedExpansion(content);

    let root: Position | undefined;
    const placeOf = (path: Path): string => {
      root ??= positionsOf(text, events);
      return `${fileName}:${text.slice(0, offsetOf(root, path)).split('\n').length}`;
    };
    return { content, placeOf };
  } catch (error) {
    const [line = 0, cause] =
      error instanceof YAMLException ? [error.mark?.line, error.reason] : [0, messageOf(error)];
    throw new BenchgateError('invalid_config', `${fileName}:${line + 1}: ${cause}`);
  }
}

function assertBoundedExpansion(content: unknown): void {
  let left = LIMITS.profileExpandedCharacters;
  const measure = (value: unknown, depth: number): void => {
    left -= typeof value === 'string' ? value.length + 1 : 1;
    if (left < 0 || depth > LIMITS.nestingDepth) {
      throw new Error(`its aliases expand to more than ${LIMITS.profileExpandedCharacters} characters`);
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
  const child = children.get(String(step)) ?? [...children].find(([key]) => snakeCase(key) === step)?.[1];
  return child ? offsetOf(child, rest) : offset;
}
