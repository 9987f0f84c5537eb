import { messageOf } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import type { Ending, Start, Started } from '../ipc/messages.js';
import { AppProcess, type AppProcessOptions } from './app-process.js';

const FIRST_RESTART_MS = 100;
const SLOWEST_RESTART_MS = { failed: 30_000, unplugged: 500 };
/** An app that was ready for this long has its earlier failures forgotten. */
const STABLE_AFTER_MS = 10_000;

export interface AppSupervisorOptions extends Pick<
  AppProcessOptions,
  'launch' | 'memoryMb' | 'log' | 'onLoadingDesign'
> {
  /** `wasUnplugged` is since the app was last ready. The board has then lost its design. */
  onOpened: (wasUnplugged: boolean) => Start;
  onStarted: (started: Started, wasUnplugged: boolean) => void;
  onTools: (names: string[]) => void;
  onState: (state: JsonText) => void;
  onDown: (ending: Ending) => void;
}

/** Keeps one app's process running, and starts it again with backoff. */
export class AppSupervisor {
  process?: AppProcess;
  private firstAttempt = Promise.withResolvers<undefined>();
  private restartTimer?: NodeJS.Timeout;
  private restartDelayMs = FIRST_RESTART_MS;
  private readySince = Infinity;
  private wasUnplugged = false;
  /** Stands for the time from one `start` to the next `close`. */
  private run?: symbol;

  constructor(private readonly options: AppSupervisorOptions) {}

  /** Resolves once the first attempt is ready or has failed. */
  async start(): Promise<void> {
    this.run = Symbol();
    this.restartDelayMs = FIRST_RESTART_MS;
    this.firstAttempt = Promise.withResolvers();
    void this.launchAfter(0);
    await this.firstAttempt.promise;
  }

  async close(): Promise<void> {
    this.run = undefined;
    clearTimeout(this.restartTimer);
    this.firstAttempt.resolve(undefined);
    await this.process?.close();
  }

  /** Two processes must never hold one board, so the wait starts when the old one is gone. */
  private async launchAfter(delayMs: number): Promise<void> {
    const { run } = this;
    await this.process?.exited;
    if (run === this.run) this.restartTimer = setTimeout(() => this.launch(), delayMs);
  }

  private launch(): void {
    const { options, run } = this;
    // A process that was closed may still have things to say.
    const whileWanted =
      <Args extends unknown[]>(listener: (...args: Args) => void) =>
      (...args: Args): void => {
        if (run === this.run) listener(...args);
      };
    this.readySince = Infinity;
    try {
      this.process = new AppProcess({
        ...options,
        onOpened: () => options.onOpened(this.wasUnplugged),
        onState: whileWanted(options.onState),
        onAwaitingBoard: whileWanted((detail) => this.goDown({ state: 'unplugged', detail })),
        onTools: whileWanted((names, started) => this.publish(names, started)),
        onEnd: whileWanted((ending) => this.recover(ending)),
      });
    } catch (error) {
      this.recover({ state: 'failed', detail: `The app's process could not start: ${messageOf(error)}.` });
    }
  }

  private publish(names: string[], started: Started): void {
    if (this.readySince === Infinity) {
      this.readySince = performance.now();
      this.options.onStarted(started, this.wasUnplugged);
      this.wasUnplugged = false;
    }
    this.options.onTools(names);
    this.firstAttempt.resolve(undefined);
  }

  private recover(ending: Ending): void {
    if (performance.now() - this.readySince > STABLE_AFTER_MS) this.restartDelayMs = FIRST_RESTART_MS;
    const delayMs = Math.min(this.restartDelayMs, SLOWEST_RESTART_MS[ending.state]);
    this.restartDelayMs = delayMs * 2;
    void this.launchAfter(delayMs);
    this.goDown(ending);
  }

  private goDown(ending: Ending): void {
    this.wasUnplugged ||= ending.state === 'unplugged';
    this.options.onDown(ending);
    this.firstAttempt.resolve(undefined);
  }
}
