import { type ChildProcess, fork } from 'node:child_process';
import { BenchgateError, messageOf } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import { LIFELINE_FD } from '#contracts/lifeline';
import { packagePath } from '#contracts/package-path';
import type { DeviceCallControl } from '#device/device';
import { forwardOutput } from '#device/forward-output';
import {
  type Ending,
  type FromApp,
  type Launch,
  type Question,
  type Start,
  type Started,
  type ToApp,
} from '../ipc/messages.js';
import { Outbox } from '../ipc/outbox.js';
import { appEnvironment } from './app-environment.js';

export interface AppProcessOptions {
  launch: Launch;
  startTimeoutMs?: number;
  memoryMb?: number;
  log: (line: string) => void;
  onAwaitingBoard?: (detail: string) => void;
  onOpened: () => Start;
  /** The app loads a bitstream as part of its start. */
  onLoadingDesign?: () => void;
  /** The registered tools: when the app is ready, and at each change. */
  onTools: (names: string[], started: Started) => void;
  onState?: (state: JsonText) => void;
  /** Called once, before the open calls reject. */
  onEnd: (ending: Ending) => void;
}

interface OpenCall {
  resolve: (text: JsonText) => void;
  reject: (error: BenchgateError) => void;
  control: DeviceCallControl;
}

const DEFAULT_MEMORY_MB = 2048;
const START_TIMEOUT_MS = 30_000;
const CLOSE_TIMEOUT_MS = 2000;
const PING_EVERY_MS = 1000;
const PINGS_BEFORE_HUNG = 10;
const ENTRY = packagePath('dist/libs/frontpanel/src/runtime/main.js');

/** One life of an app's process, as the edge sees it. */
export class AppProcess {
  /** Resolves when the process is gone, and the board therefore free. */
  readonly exited: Promise<void>;
  private readonly child: ChildProcess;
  private readonly outbox = new Outbox<ToApp>((batch) => {
    // A send fails only when the process is dying, and its exit settles the calls.
    if (this.child.connected) this.child.send(batch, () => undefined);
  });
  private readonly openCalls = new Map<number, OpenCall>();
  private startDeadline?: NodeJS.Timeout;
  private pinger?: NodeJS.Timeout;
  private unansweredPings = 0;
  private nextId = 0;
  private ended = false;

  constructor(private readonly options: AppProcessOptions) {
    const { memoryMb = DEFAULT_MEMORY_MB } = options;
    this.child = fork(ENTRY, [String(memoryMb * 2 ** 20)], {
      env: appEnvironment(),
      execArgv: ['--disable-warning=ExperimentalWarning'],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
      // Out of reach of the terminal's Ctrl-C: the edge needs the app until it has closed it.
      detached: true,
    });
    this.exited = this.watchExit();
    for (const stream of [this.child.stdout, this.child.stderr])
      if (stream) forwardOutput(stream, options.log);
    this.child.on('message', (batch: FromApp[]) => {
      this.unansweredPings = 0;
      for (const message of batch) if (!this.ended) this.receive(message);
    });
    this.child.stdio[LIFELINE_FD]?.on('data', () =>
      this.kill(`The app used more than its ${memoryMb} MB of memory.`),
    ).on('error', () => undefined);
    this.timeStart('The board did not open');
    this.outbox.post({ type: 'launch', launch: options.launch });
  }

  call(tool: string, args: JsonObject, control: DeviceCallControl): Promise<JsonText> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.openCalls.set(id, { resolve, reject, control });
      this.outbox.post({ type: 'call', id, tool, args });
      control.cancellation.onInterrupt = () => this.outbox.post({ type: 'interrupt', id });
    });
  }

  kill(detail: string): void {
    this.child.kill('SIGKILL');
    this.end({ state: 'failed', detail });
  }

  /** Lets the app finish its queued work and release the board, within a deadline. */
  async close(): Promise<void> {
    this.outbox.post({ type: 'close' });
    const overdue = Promise.withResolvers<undefined>();
    const deadline = setTimeout(overdue.resolve, CLOSE_TIMEOUT_MS, undefined);
    await Promise.race([this.exited, overdue.promise]);
    clearTimeout(deadline);
    this.kill('The app was closed.');
  }

  private receive(message: FromApp): void {
    switch (message.type) {
      case 'result':
        return this.take(message.id)?.resolve(message.text);
      case 'error':
        return this.take(message.id)?.reject(new BenchgateError(message.code, message.message));
      case 'progress':
        return this.openCalls.get(message.id)?.control.onProgress?.(message.progress);
      case 'state':
        return this.options.onState?.(message.state);
      case 'question':
        return void this.answer(message);
      case 'loadingDesign':
        return this.options.onLoadingDesign?.();
      case 'pong':
        return;
      case 'awaitingBoard':
        clearTimeout(this.startDeadline);
        this.watchForHang();
        return this.options.onAwaitingBoard?.(message.detail);
      case 'opened':
        this.timeStart('The app did not call FrontPanelAPI.mcp.ready()');
        return this.outbox.post({ type: 'start', start: this.options.onOpened() });
      case 'tools':
        clearTimeout(this.startDeadline);
        this.watchForHang();
        return this.options.onTools(message.names, message.started);
      case 'ended':
        this.end(message.ending);
        return void this.close();
    }
  }

  private async answer({ id, number, method, args }: Question): Promise<void> {
    try {
      const port = this.openCalls.get(id)?.control.artifacts;
      if (!port) throw new Error('Artifacts can be used only until the handler returns.');
      const value: unknown = await Reflect.apply(port[method].bind(port), undefined, args);
      this.outbox.post({ type: 'answer', number, value });
    } catch (error) {
      this.outbox.post({ type: 'answer', number, error: messageOf(error) });
    }
  }

  private timeStart(failure: string): void {
    const { startTimeoutMs = START_TIMEOUT_MS } = this.options;
    clearTimeout(this.startDeadline);
    clearInterval(this.pinger);
    this.pinger = undefined;
    this.startDeadline = setTimeout(
      () => this.kill(`${failure} within ${startTimeoutMs} ms.`),
      startTimeoutMs,
    );
  }

  /** A call has a deadline of its own, and may block the app until then. */
  private watchForHang(): void {
    this.pinger ??= setInterval(() => {
      if (this.openCalls.size > 0) return;
      if (this.unansweredPings++ < PINGS_BEFORE_HUNG) this.outbox.post({ type: 'ping' });
      else this.kill(`The app hung: it did not answer for ${(PINGS_BEFORE_HUNG * PING_EVERY_MS) / 1000} s.`);
    }, PING_EVERY_MS).unref();
  }

  private take(id: number): OpenCall | undefined {
    const call = this.openCalls.get(id);
    this.openCalls.delete(id);
    return call;
  }

  private async watchExit(): Promise<void> {
    const { child } = this;
    const detail = await new Promise<string>((resolve) => {
      child.on('error', (error) => {
        if (child.pid === undefined) resolve(`The app's process could not start: ${error.message}.`);
      });
      child.once('exit', (code, signal) => {
        const report = () => resolve(`The app's process ended with ${signal ?? `exit code ${code ?? 0}`}.`);
        // Results that it sent before dying may still be in the channel.
        if (child.connected) child.once('disconnect', report);
        else report();
      });
    });
    this.end({ state: 'failed', detail });
  }

  private end(ending: Ending): void {
    if (this.ended) return;
    this.ended = true;
    clearInterval(this.pinger);
    clearTimeout(this.startDeadline);
    this.options.onEnd(ending);
    for (const unsent of this.outbox.recall()) {
      if (unsent.type !== 'call') continue;
      this.take(unsent.id)?.reject(
        new BenchgateError('device_unavailable', `Nothing was run. ${ending.detail}`),
      );
    }
    const unknown = `${ending.detail} The call may have taken effect: read the device's state before repeating it.`;
    for (const call of this.openCalls.values()) call.reject(new BenchgateError('outcome_unknown', unknown));
    this.openCalls.clear();
  }
}
