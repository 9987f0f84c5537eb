import { BenchgateError } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import { SCRIPT_LIMITS } from '#contracts/limits';
import { RUN_JAVASCRIPT, type ScriptOutput, type ScriptRun } from '#contracts/script-run';
import { Sandboxes } from '#sandbox/sandboxes';
import type { Job } from '../jobs/job-steps.js';
import { ScriptJob, type ScriptParts } from './script-job.js';

/** The scripts that run on this bench. */
export class Scripts {
  private readonly sandboxes = new Sandboxes();
  private readonly running = new Set<ScriptJob>();
  private linkWait?: NodeJS.Timeout;

  constructor(private readonly parts: ScriptParts) {
    parts.keeper.on('status', () => {
      const { hold } = parts.keeper.status;
      for (const script of this.running) {
        const { hold_id, sub } = script.job.authority;
        if (hold && hold_id === undefined && hold.user !== sub)
          script.stop(`${hold.user} now holds the bench.`);
      }
    });
    parts.bench.on('reset', ({ name }, reason) => {
      for (const script of this.running)
        if (script.steps.devices.has(name)) script.stop(`${name} lost its state: ${reason}`);
    });
  }

  /** Fills in `output` whether or not the script succeeds. */
  async run(job: Job, run: ScriptRun, output: ScriptOutput): Promise<JsonText> {
    const { id, authority, madeAt } = job;
    if (authority.call_id !== id || !authority.tools_allow.includes(RUN_JAVASCRIPT))
      throw new BenchgateError('invalid_grant', 'The grant does not cover this script. Nothing was run.');
    this.parts.keeper.assertCurrent(authority, authority.write_allow ? 'write' : 'read-only', madeAt);
    // Even one that only reads, so that its job ends if this edge dies.
    this.parts.journal.start(id, 'write');
    const script = new ScriptJob(this.parts, job, run);
    this.running.add(script);
    return script.carryOut(this.sandboxes, output).finally(() => this.running.delete(script));
  }

  linked(): void {
    clearTimeout(this.linkWait);
    this.linkWait = undefined;
  }

  /** Without a link, no revocation can reach a script (P6). */
  unlinked(): void {
    this.linkWait ??= setTimeout(() => {
      for (const script of this.running)
        script.stop(`the bench had no link to the gateway for ${SCRIPT_LIMITS.withoutLinkMs / 1000} s.`);
    }, SCRIPT_LIMITS.withoutLinkMs).unref();
  }

  close(): void {
    this.sandboxes.close();
  }
}
