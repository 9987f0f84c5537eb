import { randomUUID, verify } from 'node:crypto';
import { BenchgateError } from '#contracts/errors';
import { PROTOCOL, proofText, type Hello } from '#contracts/link';
import { VERSION } from '#contracts/version';
import type { Bench } from './benches.js';
import type { Link } from './link.js';

/** Challenges whoever dialled, and resolves with the bench whose key answered and the protocol to speak. */
export async function shakeHands(
  link: Link,
  findBench: (id: string) => Promise<Bench | undefined>,
): Promise<{ bench: Bench; hello: Hello; protocol: number }> {
  const nonce = randomUUID();
  link.nextFrame().challenge = { nonce };
  const hello = await new Promise<Hello>((resolve, reject) => {
    link.once('hello', resolve).once('closed', (reason) => reject(new BenchgateError('unavailable', reason)));
  });

  const protocol = Math.min(hello.maxProtocol, PROTOCOL.max);
  if (protocol < Math.max(hello.minProtocol, PROTOCOL.min)) {
    throw new BenchgateError(
      'unavailable',
      `This edge speaks link protocol ${hello.minProtocol} to ${hello.maxProtocol}, and the gateway (${VERSION}) ${PROTOCOL.min} to ${PROTOCOL.max}. Upgrade the ${hello.maxProtocol < PROTOCOL.min ? 'edge' : 'gateway'}.`,
    );
  }

  const bench = await findBench(hello.edgeId);
  if (!bench?.publicKey || !verify(null, proofText(bench.id, nonce), bench.publicKey, hello.proof)) {
    throw new BenchgateError(
      'unauthenticated',
      'The gateway does not know this key: the bench was removed or replaced. Join again with a token from "benchgate bench add".',
    );
  }
  return { bench, hello, protocol };
}
