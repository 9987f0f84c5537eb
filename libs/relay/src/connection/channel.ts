import type { Transport } from '@modelcontextprotocol/client';
import { LIMITS } from '#contracts/limits';

/** A result may say everything twice, as text and as structured content. */
export const LONGEST_MESSAGE_BYTES = 2 * LIMITS.resultBytes;

/** One way to a server, good for one connection. */
export interface Channel {
  transport: Transport;
  /** What the server last said for itself, which may tell why it ended. */
  lastWords(): string;
  close(): Promise<void>;
}

/** Marks a failure that came before any byte of the request left. */
export class NotSent extends Error {}

/** The JSON-RPC code of the error that stands in for an answer which never came. */
export const ANSWER_LOST = -1_000_001;
