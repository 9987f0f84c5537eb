import type { JsonObject } from './json.js';
import { LIMITS } from './limits.js';
import type { ToolDescriptor } from './tools.js';

export const RUN_JAVASCRIPT = 'run_javascript';

/** Running a script, as policies see it. */
export const RUN_TOOL: ToolDescriptor = {
  name: RUN_JAVASCRIPT,
  description: '',
  inputSchema: {},
  risk: 'read-only',
  timeoutMs: LIMITS.defaultToolTimeoutMs,
};

/** The arguments of the call that has an edge run a script. Its grant says what the script may call. */
export interface ScriptRun {
  code: string;
  args: JsonObject;
  timeoutMs: number;
  /** The token's calls a second, if it has a rate. */
  rate?: number;
  /** The hashes that its calls may name. */
  artifacts: string[];
  tools: ScriptTool[];
}

export interface ScriptTool {
  device: string;
  serial: string;
  tool: string;
  /** Its keys in `mcp.tools`. There are none if another device could be meant. */
  aliases: string[];
}

/** As JavaScript counts them, so that no code can hide in what looks like a comment's line. */
export function scriptLines(code: string): string[] {
  return code.split(/\r\n|[\n\r\u2028\u2029]/);
}
