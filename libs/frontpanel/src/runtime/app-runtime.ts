import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { messageOf } from '#contracts/errors';
import { limitProgress } from '#contracts/progress-limit';
import { type Board, BoardMissingError } from '../board/board.js';
import type { Call, Ending, FromApp, Launch, Start, Started } from '../ipc/messages.js';
import { DesignSwap } from './design-swap.js';
import { DeviceManager } from './device-manager.js';
import { LiveState } from './live-state.js';
import { registerAppModuleHooks } from './module-hooks.js';
import { openBoard } from './open-board.js';
import { RemoteArtifacts } from './remote-artifacts.js';
import { toResultText } from './result-text.js';
import { StartWatch } from './start-watch.js';
import { ToolRegistry } from './tool-registry.js';

const LONGEST_MESSAGE = 2000;
const REPLUG_CHECK_MS = 500;
const CLOSE_POLL_MS = 10;

/** Opens the board, loads the app, and runs its handlers. */
export class AppRuntime {
  private board?: Board;
  private deviceManager?: DeviceManager;
  private tools?: ToolRegistry;
  private stopping = false;
  private readonly running = new Map<number, AbortController>();

  private readonly starting = Promise.withResolvers<Start>();
  readonly artifacts = new RemoteArtifacts((question) => this.post(question));

  constructor(private readonly post: (message: FromApp) => void) {}

  async launch(launch: Launch): Promise<void> {
    try {
      registerAppModuleHooks(launch.folder);
      this.board = await this.awaitBoard(launch);
      this.post({ type: 'opened' });
      await this.load(launch, this.board, await this.starting.promise);
    } catch (error) {
      this.fail('The app did not start', error);
    }
  }

  start(start: Start): void {
    this.starting.resolve(start);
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
      ...this.artifacts.forCall(id),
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
    // A handler may post to its queue more than once.
    while (this.running.size > 0) await sleep(CLOSE_POLL_MS);
    await this.tools?.finishQueuedWork();
    await this.board?.close();
  }

  private async awaitBoard(launch: Launch): Promise<Board> {
    for (let said = ''; ; await sleep(REPLUG_CHECK_MS)) {
      try {
        return await openBoard(launch, () => this.loseBoard(launch.board.serial));
      } catch (error) {
        if (!(error instanceof BoardMissingError)) throw error;
        if (error.message !== said) this.post({ type: 'awaitingBoard', detail: (said = error.message) });
      }
    }
  }

  private async load(launch: Launch, board: Board, { resuming, bitstream }: Start): Promise<void> {
    const { serial, simulated } = launch.board;
    const watch = resuming ? new StartWatch(board) : undefined;
    const swap = new DesignSwap(watch?.board ?? board, bitstream, () => this.post({ type: 'loadingDesign' }));
    // A simulated board lives in this process: it keeps nothing, and needs no design from its app.
    if (simulated && bitstream) await board.configure(await readFile(bitstream));
    let started: Started | undefined;
    const publish = (names: string[]): void => {
      if (!started) {
        const designs = swap.finish();
        const loadsOwnDesign = designs !== 'none' || simulated;
        if (bitstream && (!loadsOwnDesign || designs === 'several'))
          return this.fail(
            'The app did not start',
            `a build can replace one bitstream, and it loads ${designs}`,
          );
        started = { keptState: watch?.finish() === true && !simulated, loadsOwnDesign };
      }
      this.post({ type: 'tools', names, started });
    };
    this.deviceManager = new DeviceManager(swap.board);
    this.tools = launch.declaredNames && new ToolRegistry(new Set(launch.declaredNames), publish);
    const state = new LiveState((text) => this.post({ type: 'state', state: text }));
    globalThis.FrontPanelAPI = { deviceManager: this.deviceManager, mcp: this.tools, state };
    globalThis.FrontPanelEnv = { targetDeviceSerialNumbers: [serial], resuming };
    Object.assign(globalThis, { window: globalThis });
    await import(pathToFileURL(launch.main).href);
    if (!this.tools) publish([]);
  }

  private loseBoard(serial: string): void {
    this.end({ state: 'unplugged', detail: `Board ${serial} was unplugged, or stopped answering.` });
    this.deviceManager?.announceDisconnection();
  }

  /** The edge now gives up the open calls, so none of them may reach the board afterwards. */
  private end(ending: Ending): void {
    this.stopping = true;
    void this.board?.close();
    this.running.clear();
    this.post({ type: 'ended', ending });
  }
}

function summarise(error: unknown): string {
  return messageOf(error).slice(0, LONGEST_MESSAGE);
}
