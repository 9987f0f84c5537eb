import { messageOf } from '#contracts/errors';
import type { ToolStep } from '#contracts/safe-state';
import type { ToolDescriptor } from '#contracts/tools';
import { type AppPackage, readAppPackage } from '#frontpanel/package/app-package';
import { validatorFor } from '#rules/schemas';
import { TrialRun } from './trial-run.js';

export interface CheckReport {
  ok: boolean;
  kind: string;
  version?: string;
  /** Those that a bench would offer. */
  tools: string[];
  errors: string[];
  warnings: string[];
}

/** Throws `invalid_config` for a package that cannot be read at all. */
export async function checkApp(path: string): Promise<CheckReport> {
  const app = await readAppPackage(path);
  const declared = app.declared?.tools ?? [];
  const errors = [...(app.declared?.problems ?? [])];
  const warnings = manifestWarnings(app);
  const run = new TrialRun(app);
  try {
    await run.started;
    const tools = declared.map(({ name }) => name).filter((name) => run.registered?.has(name));
    if (run.registered) {
      for (const { name } of declared.filter((tool) => !tools.includes(tool.name)))
        warnings.push(`The tool "${name}" is declared but not registered, so nobody will see it.`);
    }
    errors.push(...(await safeStateErrors(app.safeState ?? [], declared, run)));
    const { failure } = run;
    if (failure !== undefined && !errors.some((error) => error.includes(failure))) errors.push(failure);
    return { ok: errors.length === 0, kind: app.kind, version: app.version, tools, errors, warnings };
  } finally {
    await run.close();
  }
}

function manifestWarnings({ declared, safeState, simulation }: AppPackage): string[] {
  const warnings: string[] = [];
  if (!declared) warnings.push('The manifest has no permissions.mcp, so the app offers no tools.');
  if (!simulation) warnings.push('The manifest names no "simulation", so the simulated board reads as zero.');
  if (!safeState && declared?.tools.some(({ risk }) => risk !== 'read-only'))
    warnings.push(
      'The manifest has no "safeState", so the next holder finds the board as the last one left it. ' +
        'List the calls that make it safe, or write [] if it needs none.',
    );
  return warnings;
}

/** Steps are checked against their declarations even if the app did not start. */
async function safeStateErrors(steps: ToolStep[], tools: ToolDescriptor[], run: TrialRun): Promise<string[]> {
  const errors: string[] = [];
  for (const [index, { tool: name, args }] of steps.entries()) {
    const tool = tools.find((candidate) => candidate.name === name);
    const problem = tool
      ? (validatorFor(tool.inputSchema)(args) ?? (await tryStep(run, tool, args)))
      : 'The app declares no such tool.';
    if (problem) errors.push(`Step ${index + 1} of safeState (${name}) fails: ${problem}`);
  }
  return errors;
}

async function tryStep(
  run: TrialRun,
  tool: ToolDescriptor,
  args: ToolStep['args'],
): Promise<string | undefined> {
  if (run.failure !== undefined) return undefined;
  if (!run.registered?.has(tool.name)) return 'The app does not register that tool.';
  try {
    const result: unknown = JSON.parse(await run.call(tool, args));
    const misfit = tool.outputSchema && validatorFor(tool.outputSchema)(result);
    return misfit && `Its result does not fit its outputSchema. ${misfit}`;
  } catch (error) {
    return messageOf(error);
  }
}

export function checkText({ ok, kind, version, tools, errors, warnings }: CheckReport): string {
  const title = version ? `${kind} ${version}` : kind;
  return [
    ...errors.map((error) => `error: ${error}`),
    ...warnings.map((warning) => `warning: ${warning}`),
    ok
      ? `${title} starts on a simulated board. Tools: ${tools.join(', ') || 'none'}`
      : `${title} has errors.`,
  ].join('\n');
}
