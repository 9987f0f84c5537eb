import { isJsonObject, propertiesOf } from '#contracts/json';
import type { LastCall, Tool } from '../api/types';
import { resultOf } from '../tools/use-tool-form';
import { argumentsText } from './arguments-text';
import type { Control, Outputs } from './layout';

export interface OutputState {
  /** Absent if nobody can know. */
  isOn?: boolean;
  /** Which output, of an instrument that has several. */
  which?: string;
  /** The call that it goes by. */
  source?: { tool: Tool; call: LastCall };
}

/** By the newest call that read an output, switched one, or may have. */
export function outputStateOf(
  { switches, states }: Outputs,
  controls: Control[],
  lastOf: (tool: Tool) => LastCall | undefined,
): OutputState {
  const unsettling = controls
    .filter(({ sort, tool }) => tool.risk !== 'read-only' && (sort !== 'setting' || tool.switches))
    .map(({ tool }) => tool);
  const calls = [...switches, ...states, ...unsettling]
    .flatMap((tool) => {
      const call = lastOf(tool);
      return call ? { tool, call } : [];
    })
    .sort((a, b) => (a.call.id < b.call.id ? -1 : 1));
  let state: OutputState = {};
  for (const source of calls) {
    const { tool, call } = source;
    if (!unsettling.includes(tool)) {
      const argument = typeof tool.switches === 'object' ? tool.switches.argument : undefined;
      const isOn =
        call.outcome === 'ok' ? (tool.reading ? readAsOn(call) : switchedOn(tool, call)) : undefined;
      state = { isOn, which: argumentsText(tool, call.arguments, argument), source };
      // A measurement may switch an output on, but leaves a live one as it is.
    } else if (!(tool.reading && state.isOn)) state = { source };
  }
  return state;
}

function switchedOn({ switches, inputSchema }: Tool, { arguments: args }: LastCall): boolean | undefined {
  if (typeof switches !== 'object') return switches === 'on';
  const schema = propertiesOf(inputSchema)[switches.argument];
  const value =
    (isJsonObject(args) ? args[switches.argument] : undefined) ??
    (isJsonObject(schema) ? schema.default : undefined);
  return value === undefined ? undefined : !switches.off.includes(value);
}

function readAsOn(call: LastCall): boolean | undefined {
  const result = resultOf(call);
  const text = isJsonObject(result) ? JSON.stringify(result.value) : '';
  if (/^"?(true|on|1)"?$/i.test(text)) return true;
  return /^"?(false|off|0)"?$/i.test(text) ? false : undefined;
}
