import type { ScriptOutput } from './script-run.js';

/** From least to most severe, as MCP has them. */
export const LOG_LEVELS = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LogMessage {
  level: LogLevel;
  text: string;
}

export interface ContentBlock {
  type: string;
  text?: string;
  resource?: { uri: string; text?: string };
}

/** What a call gives beside its value or error. Most give nothing. */
export interface CallOutput extends ScriptOutput {
  /** A relayed tool's own MCP blocks, where the value does not hold them. */
  content?: ContentBlock[];
  /** Where it does: the value is the text of the one block, or `{content}` with all of them. */
  valueIs?: 'text' | 'blocks';
  /** What a relayed server logged during the call. */
  messages?: LogMessage[];
}
