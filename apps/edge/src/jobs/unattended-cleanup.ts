import { setTimeout as sleep } from 'node:timers/promises';
import { Cancellation } from '#contracts/cancellation';
import { toBenchgateError } from '#contracts/errors';
import { SEQUENCE_LIMITS } from '#contracts/limits';
import { riskOfCall, switchingOf } from '#rules/call-risk';
import type { BoundCall } from '#sequences/bind';
import { cutShort, judge, type Finding } from '#sequences/judge';
import type { CallStep } from '#sequences/sequence';
import { STOP_GRACE_MS } from '../hold/bench-handover.js';
import type { Trace } from './job-steps.js';
import type { RunningJob } from './running-job.js';

/** The end of the time is kept for these, so that a long wait cannot leave an output on. */
const SWITCH_OFFS_MS = 5000;
/** A read can keep the safe state from its device. */
const READS_AFTER_STOP_MS = 1000;
const STOPPED = 'The bench was stopped or made safe.';
const OVERDUE = `After an abort, cleanup has ${SEQUENCE_LIMITS.unattendedCleanupMs / 1000} s.`;

/** The rest of a run's cleanup, on the edge's own authority, which covers nothing dangerous and does not last. */
export class UnattendedCleanup {
  /** Each is aborted with why such steps no longer run. */
  private readonly switchOffs = new AbortController();
  private readonly others = new AbortController();
  private readonly timers: NodeJS.Timeout[];

  constructor(private readonly running: RunningJob) {
    const { unattendedCleanupMs } = SEQUENCE_LIMITS;
    this.timers = [
      running.isOverruled
        ? setTimeout(() => this.others.abort(STOPPED), READS_AFTER_STOP_MS)
        : setTimeout(() => this.others.abort(OVERDUE), unattendedCleanupMs - SWITCH_OFFS_MS),
      setTimeout(() => this.switchOffs.abort(OVERDUE), unattendedCleanupMs),
    ];
    running.onOverrule = () => this.others.abort(STOPPED);
  }

  async wait(durationMs: number): Promise<Finding> {
    const { signal } = this.others;
    if (this.running.isOverruled) return skipped(STOPPED);
    if (signal.aborted) return skipped(signal.reason);
    return sleep<Finding>(Math.max(0, durationMs), { verdict: 'done' }, { signal }).catch(() => ({
      verdict: 'aborted',
      message: String(signal.reason),
    }));
  }

  async call(step: CallStep, call: BoundCall, trace: Trace): Promise<Finding> {
    const { job, parts, isOverruled } = this.running;
    const { tool, args } = call;
    const risk = riskOfCall(tool, args);
    const isSwitchOff = switchingOf(tool, args) === 'off';
    const { signal } = isSwitchOff ? this.switchOffs : this.others;
    if (risk === 'dangerous') return skipped('Nothing dangerous runs after an abort.');
    if (isOverruled && risk !== 'read-only' && !isSwitchOff) return skipped(STOPPED);
    if (signal.aborted) return skipped(signal.reason);
    const device = parts.bench.device(call.device.name);
    const cancellation = new Cancellation();
    let grace: NodeJS.Timeout | undefined;
    const cutOff = (): void => {
      // A Stop has cut it off already.
      if (cancellation.interrupted) return;
      cancellation.interrupt();
      grace = setTimeout(() => device.driver.abandon("a run's cleanup was ended"), STOP_GRACE_MS);
    };
    signal.addEventListener('abort', cutOff);
    try {
      const cleanup = { parentId: job.id, serial: call.device.serial, trace, cancellation };
      trace.result = await parts.own.make(device, { tool: tool.name, args }, '', cleanup);
      const finding = judge(step, call, JSON.parse(trace.result));
      return cancellation.interrupted
        ? cutShort(finding, { verdict: 'aborted', message: this.whyEnded })
        : finding;
    } catch (error) {
      const { text } = toBenchgateError(error);
      return cancellation.interrupted
        ? { verdict: 'aborted', message: `${this.whyEnded} ${text}` }
        : { verdict: 'error', message: text };
    } finally {
      signal.removeEventListener('abort', cutOff);
      clearTimeout(grace);
    }
  }

  close(): void {
    for (const timer of this.timers) clearTimeout(timer);
  }

  private get whyEnded(): string {
    return this.running.isOverruled ? STOPPED : OVERDUE;
  }
}

function skipped(why: unknown): Finding {
  return { verdict: 'skipped', message: String(why) };
}
