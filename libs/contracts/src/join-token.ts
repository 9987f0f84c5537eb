import { deflateSync, inflateSync } from 'node:zlib';
import { z } from 'zod';
import { BenchgateError } from './errors.js';

const PREFIX = 'bgj_';

const joinTokenSchema = z.object({
  /** `host:port` of the gateway's link listener. */
  address: z.string(),
  secret: z.string(),
  /** The gateway's CA certificate in PEM, the only one that the edge will trust. */
  ca: z.string(),
});

export type JoinToken = z.infer<typeof joinTokenSchema>;

export function encodeJoinToken(token: JoinToken): string {
  return PREFIX + deflateSync(JSON.stringify(token)).toString('base64url');
}

export function decodeJoinToken(text: string): JoinToken {
  try {
    // The zlib checksum catches a token that was cut short or mistyped.
    const json = inflateSync(Buffer.from(text.trim().slice(PREFIX.length), 'base64url')).toString();
    return joinTokenSchema.parse(JSON.parse(json));
  } catch {
    throw new BenchgateError(
      'invalid_config',
      `That is not a whole join token. Copy the one that "benchgate bench add" printed; it starts with ${PREFIX}.`,
    );
  }
}
