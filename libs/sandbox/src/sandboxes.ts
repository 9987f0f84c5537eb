import { BenchgateError } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import { SCRIPT_LIMITS } from '#contracts/limits';
import type { ScriptRun } from '#contracts/script-run';
import { RunningScript, type ScriptHost } from './running-script.js';
import { SandboxProcess } from './sandbox-process.js';

const SPARE_FOR_MS = 10 * 60_000;

/** A bench's sandboxes: a process for each run, and for a while after a run one that stands ready. */
export class Sandboxes {
  private spare?: SandboxProcess;
  private retirement?: NodeJS.Timeout;
  private running = 0;

  /** Resolves with the script's value. Rejects with a `BenchgateError`, at once if the host's signal aborts. */
  async run(run: ScriptRun, host: ScriptHost): Promise<JsonText> {
    if (this.running >= SCRIPT_LIMITS.runsPerBench)
      throw new BenchgateError(
        'limit_exceeded',
        `${SCRIPT_LIMITS.runsPerBench} scripts are already running on this bench. Nothing was run; try again later.`,
      );
    this.running++;
    try {
      const sandbox = await this.take(host.signal);
      const script = new RunningScript(sandbox, run, host);
      return await script.value.finally(() =>
        script.leftSandboxClean ? this.keep(sandbox) : sandbox.kill(),
      );
    } finally {
      this.running--;
    }
  }

  close(): void {
    clearTimeout(this.retirement);
    this.spare?.kill();
    this.spare = undefined;
  }

  private async take(signal: AbortSignal): Promise<SandboxProcess> {
    const { spare } = this;
    this.spare = undefined;
    const usable = await spare?.take(signal).then(
      () => spare,
      () => undefined,
    );
    if (usable) return usable;
    signal.throwIfAborted();
    const fresh = new SandboxProcess();
    await fresh.take(signal);
    return fresh;
  }

  private keep(sandbox: SandboxProcess): void {
    this.close();
    this.spare = sandbox;
    this.retirement = setTimeout(() => this.close(), SPARE_FOR_MS).unref();
  }
}
