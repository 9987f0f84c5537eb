import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { RUN_JAVASCRIPT, type ScriptRun } from '#contracts/script-run';
import { assertScriptSyntax } from '#rules/script-source';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import { Catalog, type PlacedDevice, type Target } from '../catalog/catalog.js';
import { callingTool, jobTool, type IsChosen, type Plan } from '../catalog/plan.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { RUN_DESCRIPTION, runInputSchema } from './run-input.js';
import { argumentsFor, SavedScripts } from './saved-scripts.js';
import { scriptTools } from './script-tools.js';

const ARTIFACTS_NAMED = 100;

/** Works out, from a call of run_javascript, where the script runs and all that it may call. */
@Injectable()
export class ScriptPlanner {
  readonly tool = callingTool({
    name: RUN_JAVASCRIPT,
    description: RUN_DESCRIPTION,
    input: runInputSchema,
    reach: (caller, device) => this.catalog.scriptTargets(caller, device),
    plan: (caller, input, isChosen) => this.plan(caller, input, isChosen),
  });

  constructor(
    private readonly saved: SavedScripts,
    private readonly resolver: TargetResolver,
    private readonly catalog: Catalog,
    private readonly policy: AccessPolicy,
    private readonly artifacts: ArtifactAccess,
  ) {}

  private async plan(
    caller: Caller,
    input: z.output<typeof runInputSchema>,
    isChosen: IsChosen,
  ): Promise<Plan> {
    const { timeout_ms: timeoutMs, read_only: readOnly } = input;
    const saved = input.script === undefined ? undefined : await this.saved.find(input.script);
    const code = saved?.code ?? String(input.code);
    const args = saved ? argumentsFor(saved, input.args ?? {}) : (input.args ?? {});
    const devices = this.resolver.devicesMeant(caller, input.bench, isChosen);
    const words = `${code} ${JSON.stringify(args)}`;
    const allowed = this.allowedOn(caller, devices).filter(
      ({ tool }) => !readOnly || tool.risk === 'read-only',
    );
    assertScriptSyntax(code);
    const { steps, dangerous } = withDanger(caller, allowed, words, (step) =>
      this.catalog.atItsRiskiest(caller, step),
    );
    const writes = steps.some(({ tool }) => tool.risk !== 'read-only');
    const risk = dangerous.length > 0 ? 'dangerous' : writes ? 'write' : 'read-only';
    const artifacts = await this.artifactsIn(caller, words);
    const rate = caller.credential.rate ?? undefined;
    const run: ScriptRun = { code, args, timeoutMs, artifacts, rate, tools: scriptTools(devices, steps) };
    return {
      target: {
        name: RUN_JAVASCRIPT,
        bench: devices[0].bench,
        tool: jobTool(RUN_JAVASCRIPT, risk, timeoutMs),
        steps,
      },
      job: { run, artifacts, answerAfterMs: input.background ? 0 : undefined },
      // It has the source, even of a saved script.
      shown: {
        script: saved && `${saved.name}@${saved.version}`,
        code,
        args,
        bench: input.bench?.includes('/') ? input.bench : undefined,
        timeout_ms: timeoutMs,
        read_only: readOnly,
        dangerous:
          dangerous.length > 0
            ? dangerous.map(({ device, tool }) => `${device.name}/${tool.name}`)
            : undefined,
      },
    };
  }

  private allowedOn(caller: Caller, devices: [PlacedDevice, ...PlacedDevice[]]): Target[] {
    const allowed = devices.flatMap((device) => this.catalog.scriptTargets(caller, device));
    if (allowed.length > 0) return allowed;
    const reasons = new Set(devices.map((device) => this.policy.scriptRefusal(caller, device)));
    throw new BenchgateError(
      'forbidden',
      `You may not run scripts on ${devices[0].bench.name}: ${[...reasons].join('; ')}. Call its tools directly.`,
    );
  }

  /** What only looks like an artifact's hash is left out. */
  private async artifactsIn(caller: Caller, words: string): Promise<string[]> {
    const found = [];
    for (const sha256 of new Set(words.match(/\b[0-9a-f]{64}\b/g)).values().take(ARTIFACTS_NAMED))
      if ((await this.artifacts.list(caller, { sha256 }, 1)).length > 0)
        found.push((await this.artifacts.findStored(caller, { sha256 })).sha256);
    return found;
  }
}

/**
 * Under `ask`, a person confirms a run that names a dangerous tool, before any of it has run, and for those tools
 * alone. A run that names none gets no right to them, so building a name from parts gains nothing.
 */
function withDanger(
  { credential }: Caller,
  allowed: Target[],
  words: string,
  atItsRiskiest: (step: Target) => Target,
): { steps: Target[]; dangerous: Target[] } {
  const isNamed = (name: string): boolean =>
    new RegExp(`(?<![\\w$])${RegExp.escape(name)}(?![\\w$])`).test(words);
  const isMeant = ({ name, tool }: Target): boolean =>
    credential.danger === 'allow' || isNamed(name) || isNamed(tool.name);
  const all = allowed.map((step) => (step.asDangerous && isMeant(step) ? atItsRiskiest(step) : step));
  const dangerous = new Set(all.filter((step) => step.tool.risk === 'dangerous' && isMeant(step)));
  const steps = all.filter(
    (step) => dangerous.size === 0 || step.tool.risk !== 'dangerous' || dangerous.has(step),
  );
  return { steps, dangerous: [...dangerous] };
}
