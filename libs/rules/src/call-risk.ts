import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import type { Risk, ToolDescriptor } from '#contracts/tools';

/** What a call does to a source's output, as far as its arguments show. */
export function switchingOf(
  { switches, inputSchema }: ToolDescriptor,
  args: JsonObject,
): 'on' | 'off' | undefined {
  if (typeof switches !== 'object') return switches;
  const property = propertiesOf(inputSchema)[switches.argument];
  const value = args[switches.argument] ?? (isJsonObject(property) ? property.default : undefined);
  return switches.off.includes(value) ? 'off' : 'on';
}

/** A call's risk before it runs. A device can still find a write dangerous by its state. */
export function riskOfCall(tool: ToolDescriptor, args: JsonObject): Risk {
  return tool.dangerousAtTimes && switchingOf(tool, args) === 'on' ? 'dangerous' : tool.risk;
}

export function mayBeDangerous(tool: ToolDescriptor, args: JsonObject): boolean {
  return tool.risk === 'dangerous' || (Boolean(tool.dangerousAtTimes) && switchingOf(tool, args) !== 'off');
}
