import { RISKS, type DeviceDescriptor, type Risk, type ToolDescriptor } from '#contracts/tools';
import { matchesTool } from './tool-names.js';

const PERMISSIONS = ['bindings', 'script'];

/** Takes permissions and tools away from a device. Each entry is `bindings`, `script` or a tool pattern. */
export function applyDenials(device: DeviceDescriptor, deny: readonly string[]): DeviceDescriptor {
  const denied = deny.map((entry) => entry.toLowerCase());
  const patterns = toolPatternsIn(denied);
  return {
    ...device,
    permissions: {
      bindings: device.permissions.bindings && !denied.includes('bindings'),
      script: device.permissions.script && !denied.includes('script'),
    },
    tools: device.tools.filter(
      (tool) => !patterns.some((pattern) => matchesTool(pattern, device.kind, tool.name)),
    ),
  };
}

/** Sets risks by tool pattern. A tool's own name beats a wildcard; among equals the highest risk wins. */
export function applyRisks(device: DeviceDescriptor, risks: Record<string, Risk>): DeviceDescriptor {
  const riskOf = (tool: ToolDescriptor): Risk => {
    const matches = Object.entries(risks).filter(([pattern]) => matchesTool(pattern, device.kind, tool.name));
    const named = matches.filter(([pattern]) => !pattern.includes('*'));
    const chosen = (named.length > 0 ? named : matches).map(([, risk]) => risk);
    // A wildcard may have been written before the dangerous tool that it happens to fit.
    if (named.length === 0 && tool.risk === 'dangerous') return tool.risk;
    return RISKS.findLast((risk) => chosen.includes(risk)) ?? tool.risk;
  };
  return { ...device, tools: device.tools.map((tool) => ({ ...tool, risk: riskOf(tool) })) };
}

/** The tool patterns among `entries` that fit none of the device's tools: most likely misspelt. */
export function unmatchedPatterns(device: DeviceDescriptor, entries: readonly string[]): string[] {
  return toolPatternsIn(entries).filter(
    (pattern) => !device.tools.some((tool) => matchesTool(pattern, device.kind, tool.name)),
  );
}

function toolPatternsIn(entries: readonly string[]): string[] {
  return entries.filter((entry) => !PERMISSIONS.includes(entry.toLowerCase()));
}
