import { getterOf } from '#contracts/instruments';
import { propertiesOf, type JsonObject } from '#contracts/json';
import type { DeviceDescriptor, ToolDescriptor } from '#contracts/tools';
import { publicToolName } from './tool-names.js';

const byName = new WeakMap<ToolDescriptor[], Map<string, ToolDescriptor>>();

/** By the device's own name for a tool or the one that clients see, and failing that in any case. */
export function findCommand({ kind, tools }: DeviceDescriptor, name: string): ToolDescriptor | undefined {
  let known = byName.get(tools);
  if (!known) {
    const spellings = [
      (own: string) => own.toLowerCase(),
      (own: string) => publicToolName(kind, own),
      (own: string) => own,
    ];
    known = new Map(spellings.flatMap((spell) => tools.map((tool) => [spell(tool.name), tool] as const)));
    byName.set(tools, known);
  }
  return known.get(name) ?? known.get(name.trim().toLowerCase());
}

/** An instrument's property is two tools. Unless `reads` says which, it is read when no value is given. */
export function commandMeant(
  device: DeviceDescriptor,
  name: string,
  parameters: JsonObject,
  reads?: boolean,
): ToolDescriptor | undefined {
  const named = findCommand(device, name);
  const getter = device.instrument && findCommand(device, getterOf(named?.name ?? name));
  if (!getter || !named) return named ?? getter;
  const givesValue = Object.keys(parameters).some(
    (key) => !Object.hasOwn(propertiesOf(getter.inputSchema), key),
  );
  return (reads ?? !givesValue) ? getter : named;
}
