import type { Outcome } from './generated/benchgate/edge/v1/edge.js';
import { LIMITS } from './limits.js';

export * from './generated/benchgate/edge/v1/edge.js';

/** The versions of the link protocol that this build speaks. */
export const PROTOCOL = { min: 1, max: 1 } as const;

/** The name in the gateway's link certificate. Edges pin its CA, so the gateway's address is free to change. */
export const LINK_SERVER_NAME = 'link.benchgate.internal';

/** A call that took this long may have become a job, so its result is kept whole until it is acknowledged. */
export const SLOW_CALL_MS = 1000;

export function mayBeJob({ durationMs, output }: Outcome): boolean {
  return durationMs < 0 || durationMs >= SLOW_CALL_MS || output !== '';
}

export const CHANNEL_OPTIONS = {
  // A frame is sent once it passes `FRAME_CHARACTERS`, so it holds at most that and one large result.
  'grpc.max_receive_message_length': 4 * LIMITS.resultBytes,
  'grpc.enable_channelz': 0,
} as const;

/** The metadata key of a transfer's proof: the edge's id, the gateway's time and a signature, with dots between. */
export const TRANSFER_PROOF = 'benchgate-proof';
export const TRANSFER_CHUNK_BYTES = 256 * 1024;

/** What an edge signs to prove its key. For a transfer, the time stands in for the nonce. */
export function proofText(edgeId: string, nonce: string): Buffer {
  return Buffer.from(`benchgate link\n${edgeId}\n${nonce}`);
}
