import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { textSchema } from '#contracts/names';
import { RUN_SEQUENCE, type SequenceRun } from '#contracts/sequence-run';
import { highestRisk } from '#rules/call-risk';
import { longestRunMs } from '#sequences/bind';
import { Addresses } from '../addresses.js';
import { Catalog } from '../catalog/catalog.js';
import { callingTool, jobTool, type IsChosen, type Plan } from '../catalog/plan.js';
import { mayWrite, type Caller } from '../identity/caller.js';
import { Benches } from '../links/benches.js';
import { approvalFor } from './approvals.js';
import { cannotRunOn, Reviews } from './reviews.js';
import { Runs } from './runs.js';
import { Sequences, type Version } from './sequences.js';

/** Long enough for a refusal by the edge to be the answer. */
const STARTED_AFTER_MS = 300;

const inputSchema = z.strictObject({
  id: z.string().max(200).describe("The sequence's id or name."),
  version: z.int().min(1).max(1e9).optional().describe('Default: the latest.'),
  bench: z.string().nullish().describe('Needed when it is approved for several.'),
  serial_number: textSchema(100).trim().min(1).describe('Of the board under test. Ask your user for it.'),
  timeout_ms: z.int().min(1).max(LIMITS.maxJobMs).optional().describe('Default: worked out from its steps.'),
  background: z.boolean().optional().describe('Answer at once with the run_id.'),
});

/** Works out, from a call of run_sequence, which approval it rests on and all that it may call. */
@Injectable()
export class RunPlanner {
  readonly tool = callingTool({
    name: RUN_SEQUENCE,
    description:
      'Run an approved test sequence on a board. The verdict is pass, fail (the board failed), error (the test broke) or aborted. A long run answers with a run_id for get_run; cancel_job aborts it.',
    input: inputSchema,
    reach: (caller, device) =>
      mayWrite(caller) ? this.catalog.allowedTargets(caller, device).toArray() : [],
    plan: (caller, input, isChosen) => this.plan(caller, input, isChosen),
  });

  constructor(
    private readonly sequences: Sequences,
    private readonly reviews: Reviews,
    private readonly runs: Runs,
    private readonly benches: Benches,
    private readonly catalog: Catalog,
    private readonly addresses: Addresses,
  ) {}

  private async plan(caller: Caller, input: z.output<typeof inputSchema>, isChosen: IsChosen): Promise<Plan> {
    const version = await this.sequences.find(input.id, input.version);
    const { lockedBy, latest } = version.sequence;
    if (lockedBy !== null && version.version !== latest)
      throw this.notApproved(version, `is not version ${latest}, which is locked`);
    const sequence = this.sequences.read(version.yaml);
    const review = this.reviews.on(
      caller,
      sequence,
      input.bench ?? this.onlyBench(caller, version, isChosen),
    );
    const { bench, basis } = review;
    if (!this.catalog.mayOperate(caller, bench))
      throw new BenchgateError('forbidden', `A run holds its bench, and you may not hold ${bench.name}.`);
    const wasApproved = version.approvals.some(({ benchId }) => benchId === bench.id);
    if (wasApproved && review.problems.length > 0) throw cannotRunOn(review);
    const approval = approvalFor(version, review);
    if (!approval)
      throw this.notApproved(
        version,
        wasApproved
          ? `was approved for other profiles, apps or settings than ${bench.name} has now`
          : `is not approved for ${bench.name}`,
      );
    const steps = this.reviews.targetsOf(review, (target) => this.catalog.atItsRiskiest(caller, target));
    const timeoutMs =
      input.timeout_ms ?? (sequence.timeoutMs || Math.min(longestRunMs(review.steps), LIMITS.maxJobMs));
    const run: SequenceRun = {
      yaml: version.yaml,
      basis,
      timeoutMs,
      rate: caller.credential.rate ?? undefined,
    };
    const risk = highestRisk(steps) === 'dangerous' ? 'dangerous' : 'write';
    const asksOperator = sequence.steps.some(({ type }) => type === 'prompt');
    const { serial_number } = input;
    return {
      target: { name: RUN_SEQUENCE, bench, tool: jobTool(RUN_SEQUENCE, risk, timeoutMs), steps },
      shown: {
        id: version.sequenceId,
        name: version.name,
        version: version.version,
        sha256: version.sha256,
        serial_number,
        timeout_ms: timeoutMs,
      },
      approval: approval.id,
      job: {
        run,
        idName: 'run_id',
        answerAfterMs: input.background || asksOperator ? STARTED_AFTER_MS : undefined,
        begin: (id) =>
          this.runs.begin(id, caller, { version, review, approval, serialNumber: serial_number }),
      },
    };
  }

  /** Offline ones count too: a run meant for one must not land on its twin (P8). */
  private onlyBench(caller: Caller, version: Version, isChosen: IsChosen): string {
    const approved = this.benches
      .withIds(version.approvals.map(({ benchId }) => benchId))
      .filter((bench) => this.catalog.showsBench(caller, bench));
    const chosen = this.benches.all().filter(isChosen);
    const fitting = chosen.length > 1 ? chosen.filter((bench) => approved.includes(bench)) : chosen;
    const names = (fitting.length > 0 ? fitting : approved).map(({ name }) => name);
    const [only, another] = names;
    if (approved.length === 0 || only === undefined) throw this.notApproved(version, 'is a draft');
    if (another)
      throw new BenchgateError(
        'ambiguous_target',
        `Set "bench" to one of: ${names.slice(0, 20).join(', ')}. Nothing was run.`,
      );
    return only;
  }

  private notApproved({ name, version, sequenceId }: Version, why: string): BenchgateError {
    return new BenchgateError(
      'not_approved',
      `Version ${version} of ${JSON.stringify(name)} ${why}, so nothing was run. Ask a person to review it at ${this.addresses.url}/sequences/${sequenceId}?version=${version}`,
    );
  }
}
