import type { Metadata, ServiceError } from '@grpc/grpc-js';
import { dial } from '#contracts/dial';
import { EdgeServiceClient, type LinkResponse } from '#contracts/link';

const DEADLINE_MS = 10_000;

/**
 * Dials as the edge does, and hangs up at the gateway's challenge. Answering it would look like a second edge
 * with this bench's key, and quarantine the bench (P8). Resolves with the gateway's `Date` header.
 */
export function probeLink(gateway: { address: string; ca: string }): Promise<string | undefined> {
  const client = dial(gateway, EdgeServiceClient);
  const stream = client.link({ deadline: Date.now() + DEADLINE_MS });
  return new Promise<string | undefined>((resolve, reject) => {
    let date: string | undefined;
    stream.on('metadata', (headers: Metadata) => (date = headers.get('date')[0]?.toString()));
    stream.on('data', (frame: LinkResponse) => frame.challenge && resolve(date));
    stream.on('error', (error: ServiceError) => reject(new Error(error.details)));
    stream.on('end', () => reject(new Error('it hung up without a challenge')));
  }).finally(() => {
    stream.cancel();
    client.close();
  });
}
