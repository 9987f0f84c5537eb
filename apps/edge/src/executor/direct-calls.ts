import { Cancellation } from '#contracts/cancellation';
import { toBenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import type { Call } from '#contracts/link';
import type { Logger } from '#contracts/log';
import type { Progress } from '#contracts/tools';
import type { GatewayClock } from '../link/gateway-clock.js';
import type { Journal } from '../state/journal.js';
import type { Admission } from './admit.js';
import type { Executor } from './execute.js';
import { ReplayGuard } from './replay-guard.js';

/** Calls from the gateway. Each is admitted, executed at most once, and ends as one outcome in the journal. */
export class DirectCalls {
  private readonly open = new Map<
    string,
    { device: string; cancellation: Cancellation; finished: Promise<void> }
  >();
  private readonly replays: ReplayGuard;

  constructor(
    private readonly admission: Admission,
    private readonly executor: Executor,
    private readonly journal: Journal,
    private readonly clock: GatewayClock,
    private readonly log: Logger,
  ) {
    this.replays = new ReplayGuard(clock);
  }

  get openIds(): string[] {
    return [...this.open.keys()];
  }

  linked(at: number): void {
    this.replays.linked(at);
  }

  receive(call: Call, onProgress: (progress: Progress) => void): void {
    if (this.open.has(call.id) || !this.replays.isFirst(call.id)) {
      // No outcome: it would stand in the history against the one of the call that did run.
      this.log.warn({ callId: call.id }, 'Refused a call that came twice');
      return;
    }
    const cancellation = new Cancellation();
    const receivedAt = performance.now();
    const finish = (code: string, text: string): void => {
      this.open.delete(call.id);
      const durationMs = performance.now() - receivedAt;
      this.journal.finish(
        { callId: call.id, code, text, at: this.clock.now(), durationMs },
        this.open.size > 0,
      );
    };
    const finished = this.run(call, cancellation, onProgress).then(
      (result) => finish('ok', result),
      (thrown: unknown) => {
        const error = toBenchgateError(thrown);
        if (error !== thrown) this.log.error({ callId: call.id, err: thrown }, 'A call failed unexpectedly');
        finish(error.code, error.message);
      },
    );
    this.open.set(call.id, { device: call.device, cancellation, finished });
  }

  cancel(id: string): void {
    this.open.get(id)?.cancellation.request();
  }

  interrupt(id: string): void {
    this.open.get(id)?.cancellation.interrupt();
  }

  /** Gives a way to ask which devices are still running one of these calls. */
  interruptAll(): () => Set<string> {
    const calls = [...this.open];
    for (const [, { cancellation }] of calls) cancellation.interrupt();
    return () => new Set(calls.filter(([id]) => this.open.has(id)).map(([, { device }]) => device));
  }

  /** Drops the calls that have not started, on one device or all, and resolves when the others have finished. */
  async drain(device?: string): Promise<void> {
    const calls = [...this.open.values()].filter((call) => (device ?? call.device) === call.device);
    for (const { cancellation } of calls) cancellation.request();
    await Promise.all(calls.map(({ finished }) => finished));
  }

  private async run(
    call: Call,
    cancellation: Cancellation,
    onProgress: (progress: Progress) => void,
  ): Promise<string> {
    this.replays.assertOnTime(call);
    const authority = await this.admission.admit(call.grant);
    const { id, device, serial, tool, madeAt } = call;
    const args = JSON.parse(call.arguments) as JsonObject;
    return this.executor.execute(authority, {
      id,
      device,
      serial,
      tool,
      args,
      madeAt,
      cancellation,
      onProgress,
    });
  }
}
