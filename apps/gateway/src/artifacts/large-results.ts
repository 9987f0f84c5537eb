import { Injectable } from '@nestjs/common';
import { isJsonObject, type JsonText } from '#contracts/json';
import type { Caller } from '../identity/caller.js';
import { coversOperation } from '../identity/scope.js';
import { DAY_MS } from '../identity/tokens.js';
import { log } from '../log.js';
import { ArtifactFiles } from './artifact-files.js';
import { ArtifactStore } from './artifact-store.js';

const OUTLINE_DEPTH = 3;
const KEYS_SHOWN = 40;
const SHORT_CHARACTERS = 200;
const OUTLINE_CHARACTERS = 4000;

/** Turns a result that would flood an AI's context into a summary and an artifact. */
@Injectable()
export class LargeResults {
  constructor(
    private readonly store: ArtifactStore,
    private readonly files: ArtifactFiles,
  ) {}

  /** Nothing where the caller could not get at the artifact: the whole result is better than none. */
  async summarise({ credential }: Caller, callId: string, result: JsonText): Promise<JsonText | undefined> {
    const canRead = coversOperation(credential, { name: 'read_artifact', basic: true });
    // Anyone can make these, and they must not crowd out captures.
    if (!canRead || this.files.isHalfFull) return undefined;
    try {
      const data = Buffer.from(result);
      const description = { name: 'result', format: 'json' } as const;
      const { id } = await this.store.add({ callId, bytes: data.length, description }, [data], DAY_MS);
      const next = `The call succeeded, and its result of ${result.length} characters is kept for a day. read_artifact reads it: "path" picks a part, and for numbers "stats" and "plot" summarise it.`;
      return JSON.stringify({ artifact_id: id, outline: outlineWithin(JSON.parse(result)), next });
    } catch (error) {
      log.warn({ err: error, callId }, 'Cannot store a large result, so it goes out whole');
      return undefined;
    }
  }
}

function outlineWithin(value: unknown): unknown {
  for (let depth = OUTLINE_DEPTH; ; depth--) {
    const shape = outline(value, depth);
    if (depth === 0 || JSON.stringify(shape).length <= OUTLINE_CHARACTERS) return shape;
  }
}

/** Small values stay as they are. Large ones are described, in angle brackets. */
function outline(value: unknown, depth: number): unknown {
  if (typeof value === 'string' && value.length > SHORT_CHARACTERS)
    return `<text of ${value.length} characters>`;
  if (Array.isArray(value)) {
    if (value.length < SHORT_CHARACTERS && JSON.stringify(value).length <= SHORT_CHARACTERS) return value;
    if (value.every((item) => typeof item === 'number')) return `<${value.length} numbers>`;
    return depth > 0
      ? [outline(value[0], depth - 1), `<the first of ${value.length}>`]
      : `<list of ${value.length}>`;
  }
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value);
  if (depth === 0 || entries.length > KEYS_SHOWN) return `<object with ${entries.length} keys>`;
  return Object.fromEntries(entries.map(([key, inner]) => [key, outline(inner, depth - 1)]));
}
