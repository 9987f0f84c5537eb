import { addAbortListener } from 'node:events';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import { LIMITS, SCRIPT_LIMITS } from '#contracts/limits';
import { limitProgress } from '#contracts/progress-limit';
import type { ScriptRun, ScriptTool } from '#contracts/script-run';
import type { Progress } from '#contracts/tools';
import { nestsTooDeeply } from '#rules/nesting';
import { explainThrown } from './explain-thrown.js';
import type { FromSandbox, Message, Thrown } from './messages.js';
import type { SandboxProcess } from './sandbox-process.js';

/** So that empty lines count too. */
const LOG_LINE_COST = 32;
/** How long a script gets to say where it was, after an error that it may not catch. */
const LAST_WORD_MS = 100;

/** All that a script can do. */
export interface ScriptHost {
  /** Ends the run with its reason. */
  signal: AbortSignal;
  call(tool: ScriptTool, args: unknown): Promise<JsonText>;
  log(line: string): void;
  progress(progress: Progress): void;
  record(row: JsonText): void;
}

/** A call's failure that the script must not catch and go on from. */
export class FatalError extends BenchgateError {}

/** The edge's side of one run, where its limits on memory, calls and output are enforced. */
export class RunningScript {
  /** Whether the script ended by itself, so that its process can take another. */
  leftSandboxClean = false;
  private readonly ending = Promise.withResolvers<JsonText>();
  readonly value = this.ending.promise;
  private readonly timers = new Set<NodeJS.Timeout>();
  private readonly report = limitProgress((progress) => this.host.progress(progress));
  private readonly used = { calls: 0, openCallsAndSleeps: 0, logCharacters: 0, recordBytes: 0 };
  private readonly aborting: Disposable;
  private fatal?: FatalError;
  private readonly counts = { asked: 0, answered: 0, runningCalls: 0 };
  /** The last call that failed, by its place among the answers. */
  private failure?: { place: number; text: string };
  private returned?: { json: JsonText; answersSeen: number };
  private hasEnded = false;

  constructor(
    private readonly sandbox: SandboxProcess,
    private readonly run: ScriptRun,
    private readonly host: ScriptHost,
  ) {
    sandbox.onEnd = (reason) =>
      this.end(new BenchgateError('script_error', `The script's process failed: ${reason}`));
    sandbox.onMessage = (message) => {
      try {
        this.receive(message);
      } catch (error) {
        this.end(toBenchgateError(error));
      }
    };
    this.aborting = addAbortListener(host.signal, () => this.end(toBenchgateError(host.signal.reason)));
    if (!host.signal.aborted) sandbox.send(['start', 0, JSON.stringify(run)]);
  }

  private receive([type, number, json]: Message<FromSandbox>): void {
    if (this.fatal && type !== 'threw') return;
    this.leftSandboxClean = type === 'returned' || type === 'threw' || type === 'stuck';
    const value: unknown = JSON.parse(json);
    if (type === 'call' || type === 'sleep') this.counts.asked++;
    switch (type) {
      case 'call':
        return this.call(number, value as [number, unknown]);
      case 'sleep':
        this.use('openCallsAndSleeps', 1, 'calls and sleeps at once; await them in smaller groups');
        return this.after(Number(value), () => this.answer('result', number, 'null'));
      case 'log':
        this.use('logCharacters', json.length + LOG_LINE_COST, 'characters of logs; use mcp.record for data');
        return this.host.log(String(value));
      case 'progress':
        return this.report(value as Progress);
      case 'record':
        this.use('recordBytes', Buffer.byteLength(json) + 1, 'bytes of records');
        return this.host.record(json);
      case 'returned':
        if (nestsTooDeeply(value))
          throw new BenchgateError(
            'script_error',
            `The script ran to its end, but its value nests deeper than ${LIMITS.nestingDepth} levels.`,
          );
        return this.finish(json, number);
      case 'threw':
        throw new BenchgateError(
          this.fatal?.code ?? 'script_error',
          explainThrown(this.run, value as Thrown),
        );
      case 'stuck':
        throw new BenchgateError('script_error', 'The script awaits a promise that nothing can ever settle.');
      default:
        throw overLimit(`${SCRIPT_LIMITS.memoryMb} MB of memory`);
    }
  }

  private call(number: number, [index, args]: [number, unknown]): void {
    const tool = this.run.tools[index];
    if (!tool) throw new Error('The sandbox named no tool of this run');
    this.use('calls', 1, 'calls');
    this.use('openCallsAndSleeps', 1, 'calls and sleeps at once; await them in smaller groups');
    this.counts.runningCalls++;
    const answered = this.host.call(tool, args).then(
      (result) => this.answer('result', number, result),
      (thrown: unknown) => {
        const { code, message } = toBenchgateError(thrown);
        const isFatal = thrown instanceof FatalError;
        const facts = { name: 'ToolError', code, tool: tool.tool, message: `${code}: ${message}`, isFatal };
        this.answer('error', number, JSON.stringify(facts));
        this.failure = {
          place: this.counts.answered,
          text: `${tool.tool} failed, and the script had not awaited it: ${facts.message}`,
        };
        if (!isFatal || this.fatal) return;
        this.fatal = thrown;
        this.after(LAST_WORD_MS, () => this.end(thrown));
      },
    );
    void answered.then(() => {
      this.counts.runningCalls--;
      this.endIfDrained();
    });
  }

  private finish(json: JsonText, answersSeen: number): void {
    const left = this.counts.asked - answersSeen;
    if (left > 0)
      this.host.log(
        `warn: It returned without awaiting ${left} of its calls and sleeps. The calls were made, but the code after them did not run.`,
      );
    this.sandbox.onMessage = this.sandbox.onEnd = undefined;
    this.returned = { json, answersSeen };
    this.endIfDrained();
  }

  /** A run that has returned waits for its calls, and fails if one does that the script never heard of. */
  private endIfDrained(): void {
    const { returned, failure, counts } = this;
    if (!returned || this.hasEnded) return;
    if (failure && failure.place > returned.answersSeen)
      this.end(new BenchgateError('script_error', failure.text));
    else if (counts.runningCalls === 0) this.end(returned.json);
  }

  private answer(type: 'result' | 'error', number: number, json: JsonText): void {
    this.counts.answered++;
    if (!this.hasEnded && !this.fatal && !this.returned)
      this.sandbox.send([type, number, json], () => this.used.openCallsAndSleeps--);
  }

  /** A timer alone can fire up to a millisecond early, which a settling time must not. */
  private after(milliseconds: number, act: () => void): void {
    if (this.hasEnded) return;
    const due = performance.now() + milliseconds;
    const timer = setTimeout(
      () => {
        this.timers.delete(timer);
        const left = due - performance.now();
        if (left > 0) this.after(left, act);
        else act();
      },
      Math.min(Math.max(Math.ceil(milliseconds), 1), LIMITS.maxJobMs),
    );
    this.timers.add(timer);
  }

  private use(what: keyof typeof this.used, amount: number, unit: string): void {
    if ((this.used[what] += amount) > SCRIPT_LIMITS[what]) throw overLimit(`${SCRIPT_LIMITS[what]} ${unit}`);
  }

  private end(outcome: JsonText | BenchgateError): void {
    this.hasEnded = true;
    this.sandbox.onMessage = this.sandbox.onEnd = undefined;
    this.aborting[Symbol.dispose]();
    for (const timer of this.timers) clearTimeout(timer);
    if (typeof outcome === 'string') this.ending.resolve(outcome);
    else this.ending.reject(outcome);
  }
}

function overLimit(limit: string): BenchgateError {
  return new BenchgateError('limit_exceeded', `The script was stopped at its limit of ${limit}.`);
}
