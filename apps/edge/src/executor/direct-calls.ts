import { EventEmitter } from 'node:events';
import type { CallOutput } from '#contracts/call-output';
import { Cancellation, type CallControl } from '#contracts/cancellation';
import { toBenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { Call, CallProgress } from '#contracts/link';
import type { Logger } from '#contracts/log';
import type { Jobs } from '../jobs/jobs.js';
import type { JobTerms } from '../jobs/running-job.js';
import type { GatewayClock } from '../link/gateway-clock.js';
import type { Journal } from '../state/journal.js';
import type { Admission } from './admit.js';
import type { Executor } from './execute.js';
import type { OpenCalls } from './open-calls.js';
import { ReplayGuard } from './replay-guard.js';
import { wireText } from './wire-text.js';

interface Parts {
  admission: Admission;
  executor: Executor;
  jobs: Jobs;
  open: OpenCalls;
  journal: Journal;
  clock: GatewayClock;
  log: Logger;
}

/** Calls from the gateway. Each is admitted, executed at most once, and ends as one outcome in the journal. */
export class DirectCalls extends EventEmitter<{ progress: [CallProgress] }> {
  private readonly replays: ReplayGuard;

  constructor(private readonly parts: Parts) {
    super();
    this.replays = new ReplayGuard(parts.clock);
  }

  linked(at: number): void {
    this.replays.linked(at);
    this.parts.jobs.linked();
  }

  unlinked(): void {
    // Their callers have been told that the outcome is unknown, and must not be surprised later.
    this.parts.open.dropQueuedCalls();
    this.parts.jobs.unlinked();
  }

  receive(call: Call): void {
    const { open, journal, clock, log } = this.parts;
    const { id: callId, device } = call;
    if (open.has(callId) || !this.replays.isFirst(callId)) {
      // No outcome: it would stand in the history against the one of the call that did run.
      log.warn({ callId }, 'Refused a call that came twice');
      return;
    }
    const cancellation = new Cancellation();
    const receivedAt = performance.now();
    const output: CallOutput = {};
    const wire: string[] = [];
    const finish = (code: string, text: string): void => {
      open.delete(callId);
      const durationMs = performance.now() - receivedAt;
      log.debug({ callId, device, tool: call.tool, outcome: code, durationMs }, 'A call ended');
      const hasOutput = !device || Object.keys(output).length > 0;
      journal.finish(
        {
          callId,
          code,
          text,
          output: hasOutput ? JSON.stringify(output) : '',
          wire: wireText(wire),
          at: clock.now(),
          durationMs,
        },
        open.size > 0,
      );
    };
    const control: CallControl = {
      cancellation,
      onProgress: (progress) => this.emit('progress', { callId, ...progress }),
    };
    const finished = this.run(call, control, output, wire).then(
      (result) => finish('ok', result),
      (thrown: unknown) => {
        const error = toBenchgateError(thrown);
        if (error !== thrown) log.error({ callId, err: thrown }, 'A call failed unexpectedly');
        finish(error.code, error.message);
      },
    );
    open.set(callId, { sort: device ? 'call' : 'job', device, cancellation, finished });
  }

  private async run(call: Call, control: CallControl, output: CallOutput, wire: string[]): Promise<JsonText> {
    const { admission, executor, jobs, open } = this.parts;
    const { id, device, serial, tool, madeAt } = call;
    this.replays.assertOnTime(call);
    const authority = await admission.admit(call.grant);
    const opened = open.get(id);
    if (opened) opened.scope = authority.tools_allow;
    const args: unknown = JSON.parse(call.arguments);
    if (!device) return jobs.run({ id, tool, madeAt, authority, ...control }, args as JobTerms, output);
    return executor.execute(authority, {
      id,
      device,
      serial,
      tool,
      args: args as JsonObject,
      madeAt,
      output,
      wire,
      ...control,
    });
  }
}
