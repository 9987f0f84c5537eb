import { BenchgateError, messageOf, toBenchgateError, type ErrorCode } from '#contracts/errors';
import { isJsonObject, type JsonObject, type JsonText } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import type { ScriptOutput, ScriptRun, ScriptTool } from '#contracts/script-run';
import { artifactArguments } from '#rules/artifact-arguments';
import { nestsTooDeeply } from '#rules/nesting';
import { FatalError } from '#sandbox/running-script';
import type { Sandboxes } from '#sandbox/sandboxes';
import type { GrowingArtifact, GrowingArtifacts } from '../artifacts/growing-artifacts.js';
import type { HoldKeeper } from '../hold/hold-keeper.js';
import { JobSteps, type Job, type StepParts } from '../jobs/job-steps.js';
import { ScriptLog } from './script-log.js';

/** After these the bench is not as the script believes, or trying again could do a thing twice. */
const FATAL: ErrorCode[] = [
  'audit_unavailable',
  'bench_stopped',
  'cancelled',
  'confirmation_required',
  'device_changed',
  'device_reset',
  'hold_ended',
  'internal_error',
  'interrupted',
  'invalid_grant',
  'outcome_unknown',
  'timeout',
];

export interface ScriptParts extends StepParts {
  keeper: HoldKeeper;
  growing: GrowingArtifacts;
}

/** One run of a script: what it may do, what ends it, and what its caller is told. */
export class ScriptJob {
  readonly steps: JobSteps;
  private readonly ending = new AbortController();
  private readonly log = new ScriptLog();
  private records?: GrowingArtifact;

  constructor(
    private readonly parts: ScriptParts,
    readonly job: Job,
    private readonly run: ScriptRun,
  ) {
    this.steps = new JobSteps(parts, job, run.rate);
  }

  stop(because: string): void {
    this.fail(new BenchgateError('interrupted', `The script was stopped, because ${because}`));
  }

  async carryOut(sandboxes: Sandboxes, output: ScriptOutput): Promise<JsonText> {
    const { cancellation, onProgress } = this.job;
    const { signal } = this.ending;
    cancellation.onRequest = () => this.stop(this.whyCancelled());
    if (cancellation.requested) cancellation.onRequest();
    const overdue = `The script was stopped at its time limit of ${this.run.timeoutMs} ms. "timeout_ms" sets that.`;
    const deadline = setTimeout(() => this.fail(new BenchgateError('timeout', overdue)), this.run.timeoutMs);
    let value = 'null';
    try {
      value = await sandboxes.run(this.run, {
        signal,
        call: (tool, args) => this.call(tool, args),
        log: (line) => this.log.add(line),
        progress: (progress) => onProgress?.(progress),
        record: (row) => (this.records ??= this.parts.growing.begin(this.job.id)).append(`${row}\n`),
      });
    } catch (error) {
      this.fail(toBenchgateError(error));
    }
    await this.steps.close();
    clearTimeout(deadline);
    const failure = signal.aborted ? toBenchgateError(signal.reason) : undefined;
    output.records = await this.records?.finish().catch((error: unknown) => {
      this.log.add(`error: The records stay on the bench until its edge restarts: ${messageOf(error)}`);
      return undefined;
    });
    if (failure) throw this.withAccount(failure, output);
    output.logs = this.log.text;
    return value;
  }

  private fail(error: BenchgateError): void {
    this.ending.abort(error);
    this.steps.interrupt();
  }

  private async call(tool: ScriptTool, args: unknown): Promise<JsonText> {
    if (nestsTooDeeply(args))
      throw new BenchgateError(
        'invalid_arguments',
        `The arguments nest deeper than ${LIMITS.nestingDepth} levels.`,
      );
    try {
      return await this.steps.call(tool, args, (given) => this.accept(tool, given));
    } catch (thrown) {
      const { code, message, text } = toBenchgateError(thrown);
      if (!FATAL.includes(code)) throw thrown;
      this.steps.interrupt();
      // Most of these codes promise that nothing ran.
      throw this.steps.made > 1 ? new FatalError('interrupted', text) : new FatalError(code, message);
    }
  }

  /** What the gateway checks for a direct call. */
  private accept({ device, tool }: ScriptTool, given: unknown): JsonObject {
    const { bench } = this.parts;
    if (!isJsonObject(given))
      throw new BenchgateError('invalid_arguments', 'A tool takes one object, such as { enabled: true }.');
    const { bench: where = bench.name, ...args } = given;
    if (where !== bench.name && where !== `${bench.name}/${device}`)
      throw new BenchgateError(
        'invalid_arguments',
        `This call goes to ${bench.name}/${device}, so leave "bench" out.`,
      );
    const named = artifactArguments(bench.device(device).tool(tool).inputSchema, args);
    if (named.every((sha256) => this.run.artifacts.includes(sha256))) return args;
    throw new BenchgateError(
      'not_found',
      'A script can pass on only those of your artifacts whose sha256 is written in its source or its arguments.',
    );
  }

  private whyCancelled(): string {
    const { authority } = this.job;
    const { generation, hold, stopped } = this.parts.keeper.status;
    if (authority.hold_id !== undefined && hold?.id !== authority.hold_id)
      return 'the hold on the bench ended.';
    if (generation !== authority.generation) return `${stopped || 'the bench was stopped'}.`;
    return 'it was cancelled, its access ended or could not be checked, or its edge is stopping.';
  }

  private withAccount({ code, message }: BenchgateError, { records }: ScriptOutput): BenchgateError {
    const logs = this.log.text;
    const parts = [
      message,
      this.steps.account,
      records && `Its records are in artifact ${records.artifact_id}.`,
      logs !== undefined && `Logs:\n${logs}`,
    ];
    return new BenchgateError(code, parts.filter(Boolean).join('\n'));
  }
}
