import { z } from 'zod';

export const STEP_TYPES = [
  'action',
  'wait',
  'measure',
  'numeric_limit',
  'string_check',
  'pass_fail',
  'prompt',
] as const;
/** `fail` says that the board failed, and `error` that the test broke. A step that checks nothing is `done`. */
export const STEP_VERDICTS = ['pass', 'fail', 'error', 'aborted', 'done', 'skipped'] as const;
/** From best to worst. A run has the worst of its steps'. */
export const RUN_VERDICTS = ['pass', 'fail', 'aborted', 'error'] as const;
export type RunVerdict = (typeof RUN_VERDICTS)[number];

export const REPORT_FORMATS = ['html', 'pdf', 'junit', 'csv', 'json'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

const text = z.string().optional();

export const limitsSchema = z.object({
  comparison: z.string(),
  low: z.number().optional(),
  high: z.number().optional(),
  expected: text,
  text: z.string().describe('In words, such as "3.2 <= x <= 3.4".'),
});

export const stepRecordSchema = z.object({
  index: z.number().describe('From 1, with repeats written out.'),
  name: z.string(),
  type: z.enum(STEP_TYPES),
  cleanup: z.boolean().optional(),
  series: z
    .object({ name: z.string(), variable: z.string(), x: z.string() })
    .optional()
    .describe('Within a repeat: the step as it is written, and the value that it was repeated for.'),
  verdict: z.enum(STEP_VERDICTS),
  message: text,
  at: z.string().describe("When it began, in ISO 8601 on the gateway's clock."),
  duration_ms: z.number(),
  device: text,
  identity: text,
  command: text,
  arguments: z.record(z.string(), z.unknown()).optional(),
  call_id: text.describe('Its entry in the history.'),
  sent: text,
  raw: text,
  value: z.unknown().optional().describe('Null for an overload or a not-a-number, which `status` names.'),
  status: text,
  unit: text,
  limits: limitsSchema.optional(),
  margin: z
    .number()
    .optional()
    .describe(
      'To the nearest limit, as a share of the span between both, or of the only one. Negative if it failed.',
    ),
  marginal: z.boolean().optional().describe('It passed close to a limit.'),
});
export type StepRecord = z.output<typeof stepRecordSchema>;

export const countsSchema = z.record(z.enum([...STEP_VERDICTS, 'marginal']), z.number());
export type Counts = z.output<typeof countsSchema>;

/** A device as an approval names it. */
export const basisSchema = z.array(
  z.object({
    device: z.string(),
    kind: z.string(),
    version: z.string().describe("Its profile's hash, or its app's version and package."),
  }),
);
export type Basis = z.output<typeof basisSchema>;

export const runHeadSchema = z.object({
  id: z.string(),
  sequence: z.object({ id: z.string(), name: z.string(), version: z.number(), sha256: z.string() }),
  serial_number: z.string(),
  operator: z.string(),
  client: text,
  bench: z.string(),
  edge_version: text,
  approval: z.object({ by: z.string(), at: z.string() }),
  devices: z.array(
    basisSchema.element.extend({ serial: z.string(), identity: text, simulated: z.boolean() }),
  ),
  started_at: z.string(),
  ended_at: text,
  verdict: z.enum([...RUN_VERDICTS, 'running']),
  reason: text.describe(
    'Why it broke or was aborted, and whether the safe state failed or steps are missing.',
  ),
  safe_state: text.describe('Present if the safe state followed: "ok", or what failed.'),
  steps_incomplete: z
    .boolean()
    .optional()
    .describe('The verdict stands, but not every step reached the gateway.'),
  total_steps: z.number(),
  counts: countsSchema,
});
export type RunHead = z.output<typeof runHeadSchema>;

/** All that is known of one run. */
export type RunRecord = RunHead & { steps: StepRecord[] };

export function countsOf(steps: Pick<StepRecord, 'verdict' | 'marginal'>[]): Counts {
  const counts = { pass: 0, fail: 0, error: 0, aborted: 0, done: 0, skipped: 0, marginal: 0 };
  for (const { verdict, marginal } of steps) {
    counts[verdict]++;
    if (marginal) counts.marginal++;
  }
  return counts;
}

export function safeStateFailure({ safe_state }: Pick<RunHead, 'safe_state'>): string | undefined {
  return safe_state === undefined || safe_state === 'ok'
    ? undefined
    : `THE SAFE STATE FAILED, so outputs may still be on: ${safe_state}`;
}

/** For what every reader of a run must be shown. */
export function reasonWith(reason: string | undefined, more: string | undefined): string | undefined {
  return [reason, more].filter(Boolean).join('\n') || undefined;
}

/** The steps that a reader should look at first. */
export function isNotable({ verdict, marginal }: StepRecord): boolean {
  return marginal === true || verdict === 'fail' || verdict === 'error' || verdict === 'aborted';
}

/** From JSON lines. */
export function stepsIn(lines: string): StepRecord[] {
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as StepRecord);
}
