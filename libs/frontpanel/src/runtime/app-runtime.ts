import { pathToFileURL } from 'node:url';
import { messageOf } from '#contracts/errors';
import { type Board, BoardMissingError } from '../board/board.js';
import type { Call, Ending, FromApp, Launch } from '../ipc/messages.js';
import { DeviceManager } from './device-manager.js';
import { LiveState } from './live-state.js';
import { registerAppModuleHooks } from './module-hooks.js';
import { openBoard } from './open-board.js';
import { limitProgress } from './progress-limit.js';
import { toResultText } from './result-text.js';
import { StartWatch } from './start-watch.js';
import { ToolRegistry } from './tool-registry.js';

const LONGEST_MESSAGE = 2000;

/** Opens the board, loads the app, and runs its handlers. */
export class AppRuntime {
  private board?: Board;
  private deviceManager?: DeviceManager;
  private tools?: ToolRegistry;
  private stopping = false;
  private readonly running = new Map<number, AbortController>();

  constructor(private readonly post: (message: FromApp) => void) {}

  async launch(launch: Launch): Promise<void> {
    let watch: StartWatch | undefined;
    // A simulated board lives in this process, so it never keeps anything.
    const publish = (names: string[]) =>
      this.post({ type: 'tools', names, keptState: watch?.finish() === true && !launch.board.simulated });
    try {
      registerAppModuleHooks(launch.folder);
      this.board = await openBoard(launch, () => this.loseBoard(launch.board.serial));
      if (launch.resuming) watch = new StartWatch(this.board);
      this.deviceManager = new DeviceManager(watch?.board ?? this.board);
      this.tools = launch.declaredNames && new ToolRegistry(new Set(launch.declaredNames), publish);
      const state = new LiveState((text) => this.post({ type: 'state', state: text }));
      globalThis.FrontPanelAPI = { deviceManager: this.deviceManager, mcp: this.tools, state };
      globalThis.FrontPanelEnv = {
        targetDeviceSerialNumbers: [launch.board.serial],
        resuming: launch.resuming,
      };
      Object.assign(globalThis, { window: globalThis });
      await import(pathToFileURL(launch.main).href);
      if (!this.tools) publish([]);
    } catch (error) {
      if (error instanceof BoardMissingError) this.end({ state: 'unplugged', detail: error.message });
      else this.fail('The app did not start', error);
    }
  }

  async call({ id, tool, args }: Call): Promise<void> {
    const handler = this.stopping ? undefined : this.tools?.handlerOf(tool);
    if (!handler) {
      const message = `Nothing was run: the app does not offer ${tool} now.`;
      return this.post({ type: 'error', id, code: 'device_unavailable', message });
    }
    const progress = limitProgress((report) => this.post({ type: 'progress', id, progress: report }));
    const stop = new AbortController();
    this.running.set(id, stop);
    // The signal is made only for a handler that asks for it.
    const context = {
      progress,
      get signal() {
        return stop.signal;
      },
    };
    try {
      this.post({ type: 'result', id, text: toResultText(await handler(args, context)) });
    } catch (error) {
      if (stop.signal.aborted && error instanceof Error && error.name === 'AbortError') {
        this.post({
          type: 'error',
          id,
          code: 'interrupted',
          message: `${tool} was asked to stop, and did so part of the way through.`,
        });
      } else this.post({ type: 'error', id, code: 'device_error', message: summarise(error) });
    }
    this.running.delete(id);
  }

  interrupt(id: number): void {
    this.running.get(id)?.abort();
  }

  fail(what: string, error: unknown): void {
    console.error(error);
    this.end({ state: 'failed', detail: `${what}: ${summarise(error)}` });
  }

  async close(): Promise<void> {
    this.stopping = true;
    await this.tools?.finishQueuedWork();
    await this.board?.close();
  }

  private loseBoard(serial: string): void {
    this.end({ state: 'unplugged', detail: `Board ${serial} was unplugged, or stopped answering.` });
    this.deviceManager?.announceDisconnection();
  }

  /** The edge now gives up the open calls, so none of them may reach the board afterwards. */
  private end(ending: Ending): void {
    this.stopping = true;
    void this.board?.close();
    this.post({ type: 'ended', ending });
  }
}

function summarise(error: unknown): string {
  return messageOf(error).slice(0, LONGEST_MESSAGE);
}
