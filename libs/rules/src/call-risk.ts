import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import { RISKS, type Risk, type ToolDescriptor } from '#contracts/tools';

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

export function highestRisk(targets: readonly { tool: ToolDescriptor }[]): Risk {
  return RISKS.findLast((risk) => targets.some(({ tool }) => tool.risk === risk)) ?? 'read-only';
}
