import { getterOf } from '#contracts/instruments';
import type { Tool } from '../api/types';

/** Nothing marks the reading of an output that has separate commands for on and off, so it is known by name. */
const OUTPUT_STATE = /^(get_)?(output|input|load)(_state|_enabled)?$/;

export interface Outputs {
  switches: Tool[];
  /** The readings that say whether one is on. */
  states: Tool[];
}

export interface Control {
  sort: 'readout' | 'setting' | 'other';
  tool: Tool;
  /** Reads a setting back. */
  getter?: Tool;
  /** It shows only on request. */
  isTucked: boolean;
}

/** Where each of an instrument's tools goes on its panel. */
export function layoutOf(tools: Tool[]): { outputs: Outputs; controls: Control[] } {
  const byName = new Map(tools.map((tool) => [tool.bareName, tool]));
  const getterFor = (tool: Tool): Tool | undefined => byName.get(getterOf(tool.bareName));
  // An unlisted "on" is such as clearing a trip, which only may switch on.
  const switches = tools.filter(
    (tool) => tool.switches && !tool.reading && !(tool.unlisted && tool.switches === 'on'),
  );
  const states = tools.filter(
    (tool) =>
      tool.reading &&
      switches.length > 0 &&
      (OUTPUT_STATE.test(tool.bareName) || switches.some((each) => getterFor(each) === tool)),
  );
  const placed = new Set([...switches, ...states, ...tools.map(getterFor)]);
  const controls = tools
    .filter((tool) => !placed.has(tool))
    .map((tool): Control => {
      const getter = getterFor(tool);
      // A setting that must be ramped is unlisted since it cannot be called, however much it matters.
      const isTucked = tool.unlisted === true && !tool.rampSchema;
      if (getter ?? tool.sweeps) return { sort: 'setting', tool, getter, isTucked };
      return { sort: tool.reading && !tool.reading.waveform ? 'readout' : 'other', tool, isTucked };
    });
  return { outputs: { switches, states }, controls };
}
