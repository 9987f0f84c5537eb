import type { ScriptTool } from '#contracts/script-run';
import type { PlacedDevice, Target } from '../catalog/catalog.js';

/**
 * Names the tools of a script. Among `devices` are those that it may not call, so that a name meant for one of
 * them never reaches its twin (P8).
 */
export function scriptTools(devices: PlacedDevice[], steps: Target[]): ScriptTool[] {
  const ofKind = Map.groupBy(devices, ({ device }) => device.kind);
  const names = devices.flatMap(({ targets }) =>
    [...targets.values()].flatMap(({ name, tool }) => [name, tool.name]),
  );
  const uses = Map.groupBy(names, (name) => name);
  return steps.map(({ name, device, tool }) => ({
    device: device.name,
    serial: device.serial,
    tool: tool.name,
    aliases:
      ofKind.get(device.kind)?.length === 1
        ? [name, tool.name].filter((alias) => uses.get(alias)?.length === 1)
        : [],
  }));
}
