import { setTimeout as sleep } from 'node:timers/promises';
import { Cancellation, cancelledBeforeStart, type CallControl } from '#contracts/cancellation';
import { toBenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import { SCRIPT_LIMITS } from '#contracts/limits';
import { recordedText } from '#contracts/recorded-text';
import { publicToolName } from '#rules/tool-names';
import type { Bench } from '../devices/bench.js';
import type { Authority } from '../executor/admit.js';
import type { Executor } from '../executor/execute.js';
import type { OpenCalls } from '../executor/open-calls.js';
import type { OwnActions } from '../executor/own-actions.js';
import type { GatewayClock } from '../link/gateway-clock.js';
import type { Journal } from '../state/journal.js';

const BURST_MS = 1000;
const STEPS_SHOWN = 10;
const SHOWN_CHARACTERS = 120;

export interface Job extends CallControl {
  id: string;
  /** The one that started it. */
  tool: string;
  madeAt: number;
  authority: Authority;
  /** The same for jobs that set the bench up alike: one user's runs of one sequence. */
  routine?: string;
}

export interface StepParts {
  bench: Bench;
  executor: Executor;
  actions: OwnActions;
  open: OpenCalls;
  journal: Journal;
  clock: GatewayClock;
}

export interface Step {
  device: string;
  serial: string;
  tool: string;
}

/** What became of one call, whether or not it succeeded. */
export interface Trace {
  id?: string;
  wire?: string[];
  result?: JsonText;
}

/** One job's calls. Each is recorded, and takes the edge's whole path on the job's authority. */
export class JobSteps {
  /** The devices that it has called. */
  readonly devices = new Set<string>();
  made = 0;
  private readonly running = new Map<Cancellation, Promise<unknown>>();
  private readonly latest: { text: string; outcome: string }[] = [];
  private readonly ending = new AbortController();
  private paidUntil = 0;
  private held?: Promise<unknown>;

  constructor(
    private readonly parts: StepParts,
    private readonly job: Job,
    private readonly rate = Infinity,
  ) {}

  /** What `accept` throws is recorded as the step's refusal. */
  call(
    step: Step,
    args: unknown,
    accept: (args: unknown) => JsonObject,
    trace: Trace = {},
  ): Promise<JsonText> {
    const cancellation = new Cancellation();
    const text = JSON.stringify(args);
    const make = (): Promise<JsonText> =>
      this.make(step, args, text, cancellation, () => accept(args), trace);
    const result = this.turn(text.length)?.then(make) ?? make();
    const finished = result.catch(() => undefined).then(() => this.running.delete(cancellation));
    this.running.set(cancellation, finished);
    return result;
  }

  /** Drops the steps that have not started, and asks the others to stop. */
  interrupt(): void {
    this.ending.abort();
    for (const cancellation of this.running.keys()) cancellation.interrupt();
  }

  /** Resolves once no step is running, and the devices are free for other writes. */
  async close(): Promise<void> {
    await Promise.all(this.running.values());
    for (const device of this.parts.bench.all)
      if (device.lockedBy === this.job.id) device.lockedBy = undefined;
  }

  /** For the caller of a job that failed. */
  get account(): string {
    if (this.made === 0) return 'It had made no calls.';
    const lines = this.latest.map(({ text, outcome }) => `\n  ${text}: ${outcome}`);
    const rest =
      this.made > lines.length ? `; get_history with {"parent":"${this.job.id}"} has them all. The last` : '';
    return `It had made ${this.made} call${this.made > 1 ? 's' : ''}, and nothing is undone${rest}:${lines.join('')}`;
  }

  /** Keeps to the token's rate, and to what the history can take. Steps stay in order. */
  private turn(characters: number): Promise<unknown> | undefined {
    const now = performance.now();
    const due = this.paidUntil - BURST_MS;
    const cost = 1000 / this.rate + (1000 * characters) / SCRIPT_LIMITS.argumentBytesPerSecond;
    this.paidUntil = Math.max(this.paidUntil, now) + cost;
    if (due <= now && !this.held) return undefined;
    const { signal } = this.ending;
    const held: Promise<unknown> = Promise.resolve(this.held)
      .then(() => sleep(Math.max(1, due - performance.now()), undefined, { signal }))
      .catch(() => undefined)
      .then(() => {
        if (this.held === held) this.held = undefined;
      });
    return (this.held = held);
  }

  private async make(
    step: Step,
    args: unknown,
    text: JsonText,
    cancellation: Cancellation,
    accept: () => JsonObject,
    trace: Trace,
  ): Promise<JsonText> {
    const { bench, executor, actions, open, journal } = this.parts;
    const { id: jobId, madeAt, authority } = this.job;
    const { device, serial, tool } = step;
    if (cancellation.requested) throw cancelledBeforeStart();
    journal.assertWritable();
    const target = bench.device(device);
    const name = publicToolName(target.descriptor.kind, tool);
    const note = {
      text: `${++this.made}. ${device}: ${tool} ${recordedText(text, SHOWN_CHARACTERS)}`,
      outcome: 'ok',
    };
    if (this.latest.push(note) > STEPS_SHOWN) this.latest.shift();
    this.devices.add(device);
    const action = { device, serial, tool: name, risk: target.riskOf(tool, args), parentId: jobId };
    try {
      return await actions.record(action, text, (id, wire) => {
        Object.assign(trace, { id, wire });
        const result = executor.execute(authority, {
          id,
          device,
          serial,
          tool,
          args: accept(),
          madeAt,
          job: this.job,
          cancellation,
          wire,
        });
        open.track(id, { sort: 'step', device, cancellation }, result);
        return result;
      });
    } catch (error) {
      note.outcome = toBenchgateError(error).code;
      throw error;
    }
  }
}
