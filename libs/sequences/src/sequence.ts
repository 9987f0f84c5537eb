import type { JsonObject } from '#contracts/json';
import type { Path } from '#rules/flaw';
import type { Check } from './checks.js';
import type { StepRecord } from './record.js';

/** A test sequence, with its repeats written out. */
export interface Sequence {
  name: string;
  description: string;
  timeoutMs?: number;
  /** The cleanup's come last. */
  steps: Step[];
  lineOf: (path: Path) => number;
}

export type Step = Pick<StepRecord, 'name' | 'series'> & {
  /** Where it is written. */
  path: Path;
  cleanup: boolean;
  stopsOnFail: boolean;
} & (
    | { type: 'wait'; durationMs: number }
    | { type: 'prompt'; message: string; judges: boolean; timeoutMs: number }
    | CallStep
  );

export interface CallStep {
  type: 'action' | 'measure' | 'numeric_limit' | 'string_check' | 'pass_fail';
  device: string;
  command: string;
  parameters: JsonObject;
  field?: string;
  unit?: string;
  check?: Check;
}

/** Something to say about one place in the file. */
export interface Remark {
  line: number;
  step?: string;
  text: string;
}
