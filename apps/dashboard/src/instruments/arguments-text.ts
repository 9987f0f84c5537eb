import { isJsonObject, propertiesOf } from '#contracts/json';
import type { Tool } from '../api/types';

/** What a call was about, such as "channel 2", even if it left that to the default. */
export function argumentsText(tool: Tool, args: unknown, except?: string): string {
  const given = isJsonObject(args) ? args : {};
  return Object.entries(propertiesOf(tool.inputSchema))
    .flatMap(([name, schema]) => {
      const value = given[name] ?? (isJsonObject(schema) ? schema.default : undefined);
      if (name === except || value === undefined) return [];
      return `${name} ${typeof value === 'string' ? value : JSON.stringify(value)}`;
    })
    .join(', ');
}
