import type { ScriptRun } from '#contracts/script-run';
import { atLines, SCRIPT_FILE } from '#rules/script-source';
import type { Thrown } from './messages.js';

const FRAME = new RegExp(`^ +at (?:.*[( ])?${SCRIPT_FILE}:(\\d+):\\d+\\)?$`, 'gm');
const LINES_SHOWN = 5;
const NAMES_SHOWN = 60;

/** What a script threw, where, and for the usual mistakes what to write instead. */
export function explainThrown(run: ScriptRun, { text, stack }: Thrown): string {
  const lines = new Set(stack.matchAll(FRAME).map(([, line]) => Number(line)));
  const problem = atLines(run.code, [...lines].slice(0, LINES_SHOWN), text);
  const advice = adviceOn(problem, run);
  return advice ? `${problem}\n${advice}` : problem;
}

function adviceOn(problem: string, { tools }: ScriptRun): string | undefined {
  if (/ReferenceError: set(Timeout|Interval|Immediate) /.test(problem))
    return 'To wait, use "await mcp.sleep(ms)".';
  if (/ReferenceError: (process|require|fetch|Buffer|window|WebAssembly) |Not supported/.test(problem))
    return 'A script has "mcp", "console" and the built-ins of JavaScript: no network, files, Node APIs, imports or WebAssembly.';
  if (!/TypeError: .*(is not a function|properties of undefined).*\n.*\b(tools|devices)\b/.test(problem))
    return undefined;
  const names = tools.map(
    ({ device, tool, aliases }) => aliases.at(-1) ?? `mcp.devices[${JSON.stringify(device)}].${tool}`,
  );
  const more = names.length > NAMES_SHOWN ? ', and more that get_capabilities shows' : '';
  return `mcp.tools leaves out what you may not call, and names that are ambiguous on this bench. There are: ${names.slice(0, NAMES_SHOWN).join(', ')}${more}.`;
}
