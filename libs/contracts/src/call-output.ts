import type { ArtifactReference } from './artifacts.js';
import type { JsonObject } from './json.js';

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

/** What a job leaves beside its value or its error. */
export interface JobOutput {
  logs?: string;
  records?: ArtifactReference;
  /** How far a sweep or a stream had got. */
  last?: JsonObject;
}

/** What a call gives beside its value or error. Most give nothing. */
export interface CallOutput extends JobOutput {
  /** A relayed tool's own MCP blocks, where the value does not hold them. */
  content?: ContentBlock[];
  /** Where it does: the value is the text of the one block, or `{content}` with all of them. */
  valueIs?: 'text' | 'blocks';
  /** What a relayed server logged during the call. */
  messages?: LogMessage[];
}
