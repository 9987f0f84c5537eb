import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { create as contentDisposition } from 'content-disposition';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { SEQUENCE_LIMITS } from '#contracts/limits';
import { nameSchema, textSchema } from '#contracts/names';
import type { RunProgress } from '#contracts/sequence-run';
import { comparisonSchema, RunComparer } from '#sequences/compare';
import {
  countsOf,
  isNotable,
  REPORT_FORMATS,
  RUN_VERDICTS,
  runHeadSchema,
  stepRecordSchema,
  stepsIn,
  type RunHead,
} from '#sequences/record';
import { REPORT_FILES } from '#sequences/report/report-files';
import { Addresses } from '../addresses.js';
import { Catalog } from '../catalog/catalog.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { Supervisor } from '../jobs/supervisor.js';
import { Benches } from '../links/benches.js';
import { Errands } from '../links/errands.js';
import { Whereabouts } from '../links/whereabouts.js';
import { Holds } from '../reservations/holds.js';
import { reports } from '../sequences/reports.js';
import { headOf, Runs, type RunRow } from '../sequences/runs.js';
import { Sequences } from '../sequences/sequences.js';
import { Database } from '../storage/database.js';
import { idSchema, operation, Streamed, streamedSchema, type Feature } from './operation.js';
import { sequenceIdSchema, versionSchema } from './sequence-operations.js';

const POLL_MS = 50;
/** A run's steps follow its verdict by a moment. */
const STEPS_WITHIN_MS = 5000;
const TAKEN_WITHIN_MS = 3000;

const count = (most: number) => z.coerce.number().int().min(0).max(most);
const serialSchema = textSchema(100).optional();

@Injectable()
export class RunOperations implements Feature {
  readonly operations = [
    operation({
      name: 'get_run',
      description:
        'Show a test run: its verdict, and the steps that failed, broke or passed close to a limit, each with what was sent and read.',
      permission: 'user',
      route: 'GET /runs/:id',
      tool: true,
      basic: true,
      input: z.strictObject({
        id: idSchema.describe('The run_id. compare_runs lists them.'),
        steps: z.enum(['notable', 'all', 'none']).default('notable'),
        offset: count(SEQUENCE_LIMITS.steps).default(0),
        limit: count(1000).default(50),
        wait_seconds: count(40).default(0).describe('Wait this long for it to end, or to need its operator.'),
      }),
      output: runHeadSchema.extend({
        url: z.string(),
        current: z
          .object({
            step: z.number(),
            name: z.string(),
            prompt: z.object({ message: z.string(), judges: z.boolean() }).optional(),
          })
          .optional()
          .describe('With a prompt, it waits for a person to answer at the url.'),
        matching_steps: z.number().optional(),
        steps: z.array(stepRecordSchema).optional(),
      }),
      run: async (caller, { id, steps: which, offset, limit, wait_seconds }) => {
        const row = await this.awaited(caller, id, wait_seconds * 1000);
        const head = {
          ...headOf(row),
          url: `${this.addresses.url}/runs/${id}`,
          current: await this.progressOf(row),
        };
        if (which === 'none') return head;
        const all = stepsIn(await this.runs.stepsOf(row));
        const steps = which === 'all' ? all : all.filter(isNotable);
        const counts = head.verdict === 'running' ? countsOf(all) : head.counts;
        return { ...head, counts, matching_steps: steps.length, steps: steps.slice(offset, offset + limit) };
      },
    }),
    operation({
      name: 'list_runs',
      description: 'List test runs, newest first.',
      permission: 'user',
      route: 'GET /runs',
      basic: true,
      input: z.strictObject({
        sequence: sequenceIdSchema.optional(),
        bench: nameSchema.optional(),
        serial_number: serialSchema,
        verdict: z.enum([...RUN_VERDICTS, 'running']).optional(),
        before: idSchema.optional().describe('The last id of the page before.'),
        limit: count(1000).default(50),
      }),
      output: z.object({ runs: z.array(runHeadSchema) }),
      run: async (caller, { sequence, serial_number: serialNumber, limit, ...filter }) => {
        const sequenceId = sequence && (await this.sequences.find(sequence)).sequenceId;
        return {
          runs: (await this.runs.list(caller, { ...filter, sequenceId, serialNumber }, limit)).map(headOf),
        };
      },
    }),
    operation({
      name: 'compare_runs',
      description:
        "List a sequence's latest runs, and compare them across boards: the yield, and each step's values, trend and margin.",
      permission: 'user',
      route: 'GET /sequences/:id/comparison',
      tool: true,
      basic: true,
      input: z.strictObject({
        id: sequenceIdSchema,
        version: versionSchema.optional(),
        bench: nameSchema.optional(),
        serial_number: serialSchema,
        limit: count(SEQUENCE_LIMITS.comparedRuns).default(20).describe('How many runs.'),
      }),
      output: comparisonSchema.extend({ note: z.string().optional() }),
      run: async (caller, { id, serial_number: serialNumber, limit, ...filter }) => {
        const { sequenceId } = await this.sequences.find(id);
        const latest = await this.runs.list(caller, { ...filter, sequenceId, serialNumber }, limit);
        let room: number = SEQUENCE_LIMITS.comparedSteps;
        const rows = latest.filter((row) => (room -= headOf(row).total_steps) >= 0);
        const comparer = new RunComparer();
        for (const row of rows.toReversed()) {
          comparer.add({ ...headOf(row), steps: stepsIn(await this.runs.stepsOf(row)) });
          await nextTurn();
        }
        const note =
          rows.length < latest.length
            ? `Only the latest ${rows.length} fit within ${SEQUENCE_LIMITS.comparedSteps} steps.`
            : undefined;
        return { ...comparer.comparison, note };
      },
    }),
    operation({
      name: 'get_report',
      description: "Download a test run's report.",
      permission: 'user',
      route: 'GET /runs/:id/report',
      basic: true,
      input: z.strictObject({ id: idSchema, format: z.enum(REPORT_FORMATS).default('html') }),
      output: streamedSchema,
      run: async (caller, { id, format }) => {
        const row = await this.awaited(caller, id, 0);
        const head = headOf(row);
        if (!row.settled && (head.verdict === 'pass' || head.verdict === 'fail'))
          throw new BenchgateError(
            'unavailable',
            "The run's steps are still on their way from its bench. Ask again.",
          );
        const report = await reports.run({ head, steps: await this.runs.stepsOf(row), format });
        const { contentType, extension } = REPORT_FILES[format];
        return new Streamed(contentType, ReadableStream.from([report]), {
          'content-disposition': contentDisposition(`${fileNameOf(head)}.${extension}`),
          'content-length': report.length,
        });
      },
    }),
    operation({
      name: 'answer_prompt',
      description:
        'Answer the question that a run puts to its operator. A no fails a prompt that judges, and aborts at any other.',
      permission: 'person',
      route: 'POST /runs/:id/answer',
      input: z.strictObject({
        id: idSchema,
        step: z.int(),
        ok: z.boolean(),
        text: textSchema(1000).default(''),
      }),
      output: z.object({ step: z.number() }),
      run: async (caller, { id, step, ok, text }) => {
        const row = await this.runs.find(caller, id);
        await this.assertMayAnswer(caller, headOf(row));
        const isWaiting = (): Promise<boolean> =>
          this.progressOf(row).then((now) => now?.step === step && now.prompt !== undefined);
        if (!(await isWaiting()))
          throw new BenchgateError('conflict', `The run is not waiting at step ${step}.`);
        const bench = this.benches.named(row.bench);
        this.whereabouts.assertOnline(bench);
        await this.errands.answerPrompt(bench.id, { jobId: id, step, ok, text, by: caller.user.name });
        for (const giveUpAt = performance.now() + TAKEN_WITHIN_MS; await isWaiting(); await sleep(POLL_MS))
          if (performance.now() > giveUpAt)
            throw new BenchgateError(
              'outcome_unknown',
              'The bench has not taken the answer yet. Look at the run.',
            );
        return { step };
      },
    }),
  ];

  constructor(
    private readonly runs: Runs,
    private readonly sequences: Sequences,
    private readonly supervisor: Supervisor,
    private readonly credentials: Credentials,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly errands: Errands,
    private readonly whereabouts: Whereabouts,
    private readonly holds: Holds,
    private readonly database: Database,
    private readonly addresses: Addresses,
  ) {}

  private async awaited(caller: Caller, id: string, waitMs: number): Promise<RunRow> {
    for (const until = performance.now() + waitMs; ; await sleep(POLL_MS)) {
      const row = await this.runs.find(this.credentials.current(caller), id);
      const { ended_at } = headOf(row);
      const isWaiting = ended_at
        ? Date.now() < Date.parse(ended_at) + STEPS_WITHIN_MS
        : performance.now() < until && !(await this.progressOf(row))?.prompt;
      if (row.settled || !isWaiting) return row;
    }
  }

  private async progressOf({ id, bench, verdict }: RunRow): Promise<RunProgress | undefined> {
    const message =
      verdict === 'running' ? (await this.supervisor.progressOf(id, bench))?.message : undefined;
    return message === undefined ? undefined : (JSON.parse(message) as RunProgress);
  }

  /** A service account's run has no person of its own, so anyone who may use the bench stands in. */
  private async assertMayAnswer(caller: Caller, { operator, bench: name }: RunHead): Promise<void> {
    const bench = this.benches.named(name);
    const isOwn =
      operator === caller.user.name || hasAdminScope(caller) || this.holds.isOpenTo(caller, bench);
    const isAnyones = async (): Promise<boolean> =>
      (await this.database.prisma.user.count({ where: { name: operator, service: true } })) > 0;
    if (this.catalog.mayOperate(caller, bench) && (isOwn || (await isAnyones()))) return;
    throw new BenchgateError('forbidden', `The run asks ${operator}, or someone invited to ${name}.`);
  }
}

function fileNameOf({ sequence, serial_number, started_at }: RunHead): string {
  return `${sequence.name}-${serial_number}-${started_at.slice(0, 19)}`
    .replace(/[^\p{L}\p{N}.]+/gu, '-')
    .slice(-120);
}
