import { Cancellation } from '#contracts/cancellation';
import type { JsonObject, JsonText } from '#contracts/json';
import type { ToolDescriptor } from '#contracts/tools';
import { AppProcess } from '#frontpanel/host/app-process';
import type { AppPackage } from '#frontpanel/package/app-package';
import { tell } from '../client/output.js';

const unavailable = (): Promise<never> => Promise.reject(new Error('Artifacts need a running edge.'));
const NO_ARTIFACTS = { begin: unavailable, finish: unavailable, fetch: unavailable };

/** One life of an app on a simulated board, with no edge around it. What the app prints goes to stderr. */
export class TrialRun {
  /** Resolves when the app is ready, or has failed. */
  readonly started: Promise<void>;
  /** Undefined until the app is ready. */
  registered?: ReadonlySet<string>;
  /** Why the app's process ended. */
  failure?: string;
  private readonly process: AppProcess;

  constructor({ folder, main, simulation, declared }: AppPackage) {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    this.started = promise;
    this.process = new AppProcess({
      launch: {
        folder,
        main,
        simulation,
        declaredNames: declared?.names,
        board: { serial: 'SIMCHECK01', simulated: true },
      },
      onOpened: () => ({ resuming: false }),
      log: (line) => tell(`app: ${line}`),
      onTools: (names) => {
        this.registered = new Set(names);
        resolve(undefined);
      },
      onEnd: ({ detail }) => {
        this.failure = detail;
        resolve(undefined);
      },
    });
  }

  async call({ name, timeoutMs }: ToolDescriptor, args: JsonObject): Promise<JsonText> {
    const deadline = setTimeout(() => this.process.kill(`It took more than ${timeoutMs} ms.`), timeoutMs);
    try {
      return await this.process.call(name, args, {
        cancellation: new Cancellation(),
        wire: [],
        mayBeDangerous: true,
        artifacts: NO_ARTIFACTS,
      });
    } catch (error) {
      // Advice on unknown outcomes is of no use for a simulated board.
      throw this.failure === undefined ? error : new Error(this.failure);
    } finally {
      clearTimeout(deadline);
    }
  }

  async close(): Promise<void> {
    await this.process.close();
    await this.process.exited;
  }
}
