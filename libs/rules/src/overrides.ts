import type { PublishedDevice } from '#contracts/catalog';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { RISKS, type DeviceDescriptor, type Risk, type ToolDescriptor } from '#contracts/tools';
import { matchesTool } from './tool-names.js';

const PERMISSIONS = ['bindings', 'script'];

/**
 * Why a device's tool may not be called directly, or nothing if it may. The manifest is the upper bound;
 * bench.yaml and the admin can only take away, by naming `bindings`, `script` or a tool pattern.
 */
export function revocation(
  device: PublishedDevice,
  tool: string,
  adminDeny: readonly string[] = [],
): string | undefined {
  if (!device.permissions.bindings) return "the app's manifest does not permit direct calls";
  // A relayed app's own way to run scripts goes with benchgate's.
  const needed = tool === RUN_JAVASCRIPT ? PERMISSIONS : ['bindings'];
  const revokes = (entry: string): boolean =>
    isPermission(entry) ? needed.includes(entry.toLowerCase()) : matchesTool(entry, device.kind, tool);
  return denial(device, adminDeny, revokes);
}

/** Why a script may call none of a device's tools, not even those that its caller may call directly. */
export function scriptRevocation(
  device: PublishedDevice,
  adminDeny: readonly string[] = [],
): string | undefined {
  if (!device.permissions.script) return `the manifest of ${device.name} does not permit scripts`;
  return denial(device, adminDeny, (entry) => entry.toLowerCase() === 'script');
}

function denial(
  { name, deny }: PublishedDevice,
  adminDeny: readonly string[],
  revokes: (entry: string) => boolean,
): string | undefined {
  const byBench = deny.find(revokes);
  if (byBench) return `bench.yaml denies "${byBench}" on ${name}`;
  const byAdmin = adminDeny.find(revokes);
  return byAdmin && `an admin's override denies "${byAdmin}" on ${name}`;
}

/** Sets risks by tool pattern. A tool's own name beats a wildcard; among equals the highest risk wins. */
export function applyRisks(device: DeviceDescriptor, risks: Record<string, Risk>): DeviceDescriptor {
  const withRisk = (tool: ToolDescriptor): ToolDescriptor => {
    const matches = Object.entries(risks).filter(([pattern]) => matchesTool(pattern, device.kind, tool.name));
    const named = matches.filter(([pattern]) => !pattern.includes('*'));
    const chosen = (named.length > 0 ? named : matches).map(([, risk]) => risk);
    // A wildcard may have been written before the dangerous tool that it happens to fit.
    const isGuarded = tool.risk === 'dangerous' || (tool.dangerousAtTimes && !chosen.includes('dangerous'));
    const risk =
      named.length === 0 && isGuarded ? undefined : RISKS.findLast((level) => chosen.includes(level));
    if (!risk) return tool;
    return device.instrument && named.length > 0
      ? { ...tool, risk, dangerousAtTimes: false }
      : { ...tool, risk };
  };
  return { ...device, tools: device.tools.map(withRisk) };
}

/** The tool patterns among `entries` that fit none of the device's tools: most likely misspelt. */
export function unmatchedPatterns(device: DeviceDescriptor, entries: readonly string[]): string[] {
  return entries.filter(
    (entry) =>
      !isPermission(entry) && !device.tools.some((tool) => matchesTool(entry, device.kind, tool.name)),
  );
}

function isPermission(entry: string): boolean {
  return PERMISSIONS.includes(entry.toLowerCase());
}
