import { type ChildProcess, fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { CallControl } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';

import type { Ending, FromApp, Launch, ToApp } from '../ipc/messages.js';
import { Outbox } from '../ipc/outbox.js';
import { appEnvironment } from './app-environment.js';
import { forwardOutput } from './forward-output.js';

export interface AppProcessOptions {
  launch: Launch;
  startTimeoutMs: number;
  log: (line: string) => void;
  /** The registered tools: when the app is ready, and at each change. */
  onTools: (names: string[], keptState: boolean) => void;
  onState?: (state: JsonText) => void;
  /** Called once, before the open calls reject. */
  onEnd: (ending: Ending) => void;
}

interface OpenCall {
  resolve: (text: JsonText) => void;
  reject: (error: BenchgateError) => void;
  onProgress: CallControl['onProgress'];
}

const CLOSE_TIMEOUT_MS = 2000;
const MANIFEST = createRequire(import.meta.url).resolve('benchgate/package.json');
const ENTRY = join(MANIFEST, '../dist/libs/frontpanel/src/runtime/main.js');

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
  private readonly startDeadline: NodeJS.Timeout;
  private nextId = 0;
  private ended = false;

  constructor(private readonly options: AppProcessOptions) {
    this.child = fork(ENTRY, {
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
      for (const message of batch) if (!this.ended) this.receive(message);
    });
    this.startDeadline = setTimeout(() => {
      this.kill(`The app did not call FrontPanelAPI.mcp.ready() within ${options.startTimeoutMs} ms.`);
    }, options.startTimeoutMs);
    this.outbox.post({ type: 'launch', launch: options.launch });
  }

  call(tool: string, args: JsonObject, { onProgress, cancellation }: CallControl): Promise<JsonText> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.openCalls.set(id, { resolve, reject, onProgress });
      this.outbox.post({ type: 'call', id, tool, args });
      cancellation.onInterrupt = () => this.outbox.post({ type: 'interrupt', id });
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
        return this.openCalls.get(message.id)?.onProgress?.(message.progress);
      case 'state':
        return this.options.onState?.(message.state);
      case 'tools':
        clearTimeout(this.startDeadline);
        return this.options.onTools(message.names, message.keptState);
      case 'ended':
        this.end(message.ending);
        return void this.close();
    }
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
