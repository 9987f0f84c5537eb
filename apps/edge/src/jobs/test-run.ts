import { hash } from 'node:crypto';
import { once } from 'node:events';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { BenchgateError, messageOf, toBenchgateError } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import type { Answer } from '#contracts/link';
import { limitProgress } from '#contracts/progress-limit';
import { recordedText } from '#contracts/recorded-text';
import type { RunProgress, SequenceRun } from '#contracts/sequence-run';
import { basisOf, bind, type BoundCall, type BoundStep } from '#sequences/bind';
import { limitsOf } from '#sequences/checks';
import { cutShort, judge, type Finding } from '#sequences/judge';
import { readSequence } from '#sequences/read-sequence';
import type { StepRecord } from '#sequences/record';
import { Tally } from '#sequences/tally';
import type { Trace } from './job-steps.js';
import type { JobSort, RunningJob } from './running-job.js';
import { UnattendedCleanup } from './unattended-cleanup.js';

const PROMPT_AGAIN_MS = 1000;
/** Skipped steps await nothing, and a Stop must not wait behind thousands of them. */
const STEPS_PER_TURN = 200;

export const TEST_RUN: JobSort<SequenceRun> = {
  noun: 'run',
  endsByStop: true,
  outlivesLink: true,
  work: (running, run) => new TestRun(running).carryOut(stepsOf(running, run)),
};

/** Whatever can refuse the run does so here, before its first step. */
function stepsOf({ parts: { bench, keeper }, job }: RunningJob, { yaml, basis }: SequenceRun): BoundStep[] {
  const binding = bind(readSequence(yaml), { ...bench.catalog, name: bench.name });
  const { steps, devices, problems } = binding;
  if (problems.length > 0 || basisOf(binding) !== basis)
    throw new BenchgateError(
      'not_approved',
      `${bench.name} is no longer as it was approved. Nothing was run.`,
    );
  const used = devices.map(({ name }) => bench.device(name));
  for (const { name, descriptor, lockedBy } of used) {
    if (descriptor.state !== 'ready')
      throw new BenchgateError(
        'device_unavailable',
        `${name} is ${descriptor.state}, so nothing was run. ${descriptor.detail}`.trim(),
      );
    if (lockedBy !== undefined)
      throw new BenchgateError('device_busy', `Job ${lockedBy} is using ${name}. Nothing was run.`);
    keeper.assertNoSurprise(job.authority, { device: name, madeAt: job.madeAt });
  }
  for (const device of used) device.lockedBy = job.id;
  job.routine = `${job.authority.sub} ${hash('sha256', yaml)}`;
  return steps;
}

/** One run of an approved sequence: its steps, its cleanup whatever happens, and the safe state if it was cut short. */
class TestRun {
  private readonly tally = new Tally();
  private readonly onProgress: ReturnType<typeof limitProgress>;
  private isCutShort = false;
  private unattended?: UnattendedCleanup;
  private total = 0;

  constructor(private readonly running: RunningJob) {
    this.onProgress = limitProgress((progress) => running.job.onProgress?.(progress));
  }

  async carryOut(steps: BoundStep[]): Promise<JsonText> {
    const { job, parts } = this.running;
    this.total = steps.length;
    parts.runMarks.set(job.id);
    for (const [index, step] of steps.entries()) {
      if (index % STEPS_PER_TURN === STEPS_PER_TURN - 1) await yieldTurn();
      await this.take(step, index + 1);
    }
    this.unattended?.close();
    if (this.isCutShort) this.tally.madeSafe(await parts.makeSafe(`run ${job.id} was cut short`, job));
    parts.runMarks.clear(job.id);
    return JSON.stringify({ run_id: job.id, ...this.tally.summary });
  }

  private async take(step: BoundStep, index: number): Promise<void> {
    const { running, tally } = this;
    const { name, type, series, cleanup, call } = step;
    const at = new Date(running.parts.clock.now()).toISOString();
    const startedAt = performance.now();
    const trace: Trace = {};
    const isSkipped = this.isCutShort && !cleanup;
    if (!isSkipped)
      this.onProgress({ progress: index, total: this.total, message: JSON.stringify({ step: index, name }) });
    const finding: Finding = isSkipped
      ? { verdict: 'skipped' }
      : await this.perform(step, index, trace).catch((error: unknown) => this.failure(error));
    const { verdict } = finding;
    const isBroken = verdict === 'error' || verdict === 'aborted';
    this.isCutShort ||= isBroken || (verdict === 'fail' && step.stopsOnFail);
    // Without the operator's yes, the cleanup may do no more than after any abort.
    if (type === 'prompt' && verdict === 'aborted') running.job.cancellation.request();
    if (type === 'prompt' && verdict === 'error') running.stop('a prompt was not answered.');
    const record: StepRecord = {
      index,
      name,
      type,
      cleanup: cleanup || undefined,
      series,
      at,
      duration_ms: Math.round(100 * (performance.now() - startedAt)) / 100,
      limits: 'check' in step && step.check ? limitsOf(step.check) : undefined,
      ...(call && factsOf(call, trace)),
      ...finding,
    };
    tally.add(record);
    try {
      running.record(JSON.stringify(record));
    } catch (error) {
      tally.breaks(messageOf(error));
      this.isCutShort = true;
    }
  }

  private async perform(step: BoundStep, index: number, trace: Trace): Promise<Finding> {
    const { signal } = this.running;
    if (step.cleanup && (signal.aborted || this.unattended)) return this.performUnattended(step, trace);
    signal.throwIfAborted();
    const startedAt = performance.now();
    try {
      const finding = await this.performAttended(step, index, trace);
      return signal.aborted ? cutShort(finding, this.failure(signal.reason)) : finding;
    } catch (error) {
      if (!step.cleanup) throw error;
      // What follows a wait may rely on all of it, as on a capacitor having drained.
      if (step.type === 'wait')
        return this.performUnattended(
          { ...step, durationMs: step.durationMs - (performance.now() - startedAt) },
          trace,
        );
      // The run's authority went just before this step, which has not run and must.
      const hasNotRun = ['cancelled', 'hold_ended', 'bench_stopped', 'device_reset', 'forbidden'].includes(
        toBenchgateError(error).code,
      );
      if (!hasNotRun) throw error;
      return this.performUnattended(step, trace);
    }
  }

  private async performAttended(step: BoundStep, index: number, trace: Trace): Promise<Finding> {
    const { running } = this;
    if (step.type === 'wait') return running.sleep(step.durationMs).then(() => ({ verdict: 'done' }));
    if (step.type === 'prompt') return this.ask(step, index);
    const call = callOf(step);
    const target = { device: call.device.name, serial: call.device.serial, tool: call.tool.name };
    trace.result = await running.steps.call(target, call.args, () => call.args, trace);
    return judge(step, call, JSON.parse(trace.result));
  }

  private async performUnattended(step: BoundStep, trace: Trace): Promise<Finding> {
    const { running } = this;
    this.isCutShort = true;
    this.tally.endsEarly(
      this.failure(running.signal.reason ?? new BenchgateError('interrupted', 'Its access ended.')),
    );
    this.unattended ??= new UnattendedCleanup(running);
    if (step.type === 'prompt') return { verdict: 'skipped', message: 'Nobody is asked after an abort.' };
    return step.type === 'wait'
      ? this.unattended.wait(step.durationMs)
      : this.unattended.call(step, callOf(step), trace);
  }

  private async ask(
    { name, message, judges, timeoutMs }: Extract<BoundStep, { type: 'prompt' }>,
    step: number,
  ): Promise<Finding> {
    const { job, answers } = this.running;
    const show = (prompt?: RunProgress['prompt']): void =>
      job.onProgress?.({
        progress: step,
        total: this.total,
        message: JSON.stringify({ step, name, prompt } satisfies RunProgress),
      });
    show({ message, judges });
    // A gateway that has just started has not heard it.
    const again = setInterval(() => show({ message, judges }), PROMPT_AGAIN_MS);
    try {
      const signal = AbortSignal.any([this.running.signal, AbortSignal.timeout(Math.ceil(timeoutMs))]);
      const [{ ok, by, text }] = (await once(answers, String(step), { signal })) as [Answer];
      const verdict = judges ? (ok ? 'pass' : 'fail') : ok ? 'done' : 'aborted';
      return {
        verdict,
        value: ok,
        message: `${by} answered ${ok ? 'yes' : 'no'} to "${message}"${text && `: ${text}`}`,
      };
    } catch {
      throw new BenchgateError('timeout', `Nobody answered "${message}" within ${timeoutMs} ms.`);
    } finally {
      clearInterval(again);
      show();
    }
  }

  /** A person or the end of a hold aborts a run. Whatever else ends it is an error. */
  private failure(thrown: unknown): Finding {
    const { signal, job } = this.running;
    const error = toBenchgateError(thrown);
    if (!signal.aborted) return { verdict: 'error', message: error.text };
    const { message } = toBenchgateError(signal.reason);
    const isUncertain = error.code === 'outcome_unknown';
    return {
      verdict: job.cancellation.requested ? 'aborted' : 'error',
      message: isUncertain ? `${message} ${error.text}` : message,
    };
  }
}

function callOf({ call, name }: BoundStep): BoundCall {
  if (!call) throw new Error(`Step ${name} is not bound.`);
  return call;
}

function factsOf({ device, tool, args }: BoundCall, { id, wire = [], result }: Trace): Partial<StepRecord> {
  const lines = (marks: RegExp): string | undefined =>
    recordedText(wire.flatMap((line) => (marks.test(line) ? line.slice(2) : [])).join('\n')) || undefined;
  return {
    device: device.name,
    identity: device.instrument?.identity || `${device.kind} ${device.serial}`.trim(),
    command: tool.name,
    arguments: Object.keys(args).length > 0 ? args : undefined,
    call_id: id,
    sent: lines(/^>/),
    raw: device.instrument ? lines(/^[<!]/) : result && recordedText(result),
  };
}
