import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { RUN_JAVASCRIPT, RUN_TOOL, type ScriptRun } from '#contracts/script-run';
import { assertScriptSyntax } from '#rules/script-source';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import { Catalog, type PlacedDevice, type ScriptTarget, type Target } from '../catalog/catalog.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { coversOperation } from '../identity/scope.js';
import type { Bench } from '../links/benches.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { validInput } from '../valid-input.js';
import { runInputSchema } from './run-input.js';
import { argumentsFor, SavedScripts } from './saved-scripts.js';
import { scriptTools } from './script-tools.js';

const ARTIFACTS_NAMED = 100;

export interface ScriptPlan {
  target: ScriptTarget;
  run: ScriptRun;
  /** What the history keeps and a person confirms. It has the source, even of a saved script. */
  shown: JsonObject;
  inBackground?: boolean;
}

/** Works out, from a call of run_javascript, where the script runs and all that it may call. */
@Injectable()
export class ScriptPlanner {
  constructor(
    private readonly saved: SavedScripts,
    private readonly resolver: TargetResolver,
    private readonly catalog: Catalog,
    private readonly policy: AccessPolicy,
    private readonly artifacts: ArtifactAccess,
  ) {}

  async plan(caller: Caller, given: JsonObject, isChosen: (bench: Bench) => boolean): Promise<ScriptPlan> {
    if (!mayRunScripts(caller))
      throw new BenchgateError('forbidden', `This JWT does not name ${RUN_JAVASCRIPT}.`);
    const input = validInput(runInputSchema, given);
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
    const { steps, dangerous } = withDanger(caller, allowed, words);
    const writes = steps.some(({ tool }) => tool.risk !== 'read-only');
    const risk = dangerous.length > 0 ? 'dangerous' : writes ? 'write' : 'read-only';
    const artifacts = await this.artifactsIn(caller, words);
    return {
      target: {
        name: RUN_JAVASCRIPT,
        bench: devices[0].bench,
        tool: { ...RUN_TOOL, risk, timeoutMs },
        steps,
      },
      run: {
        code,
        args,
        timeoutMs,
        artifacts,
        rate: caller.credential.rate ?? undefined,
        tools: scriptTools(devices, steps),
      },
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
      inBackground: input.background,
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

export function mayRunScripts({ credential }: Caller): boolean {
  return coversOperation(credential, { name: RUN_JAVASCRIPT, basic: true });
}

/**
 * Under `ask`, a person confirms a run that names a dangerous tool, before any of it has run, and for those tools
 * alone. A run that names none gets no right to them, so building a name from parts gains nothing.
 */
function withDanger(
  { credential }: Caller,
  allowed: Target[],
  words: string,
): { steps: Target[]; dangerous: Target[] } {
  const all = allowed.filter(({ tool }) => tool.risk === 'dangerous');
  if (credential.danger === 'allow') return { steps: allowed, dangerous: all };
  const isNamed = (name: string): boolean =>
    new RegExp(`(?<![\\w$])${RegExp.escape(name)}(?![\\w$])`).test(words);
  const named = new Set(all.filter(({ name, tool }) => isNamed(name) || isNamed(tool.name)));
  const steps = allowed.filter(
    (step) => named.size === 0 || step.tool.risk !== 'dangerous' || named.has(step),
  );
  return { steps, dangerous: [...named] };
}
