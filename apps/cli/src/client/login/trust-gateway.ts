import { X509Certificate } from 'node:crypto';
import { Agent, fetch } from 'undici';
import { BenchgateError, messageOf } from '#contracts/errors';
import { fingerprintOf } from '#contracts/fingerprint';
import { agrees } from '../prompts.js';

const TIMEOUT_MS = 10_000;

/** The gateway's own CA, if it has to be trusted and the user has vouched for it by its fingerprint. */
export async function caToTrust(
  url: string,
  fingerprint?: string,
  trustedBefore?: string,
): Promise<string | undefined> {
  const untrusted = await caAt(url, {}).then(
    () => undefined,
    (error: unknown) => causeOf(error),
  );
  if (untrusted === undefined) return undefined;
  if (!/certificate/i.test(untrusted))
    throw new BenchgateError('unavailable', `Cannot reach the gateway at ${url} (${untrusted}).`);
  // Only this public file comes unchecked. Nothing is sent until it has been compared, and then only under it.
  const ca = await caAt(url, { rejectUnauthorized: false });
  await caAt(url, { ca }).catch(() => {
    throw new BenchgateError(
      'unavailable',
      `The certificate of ${url} cannot be trusted (${untrusted}). If your team's CA signed it, set NODE_EXTRA_CA_CERTS.`,
    );
  });
  const found = fingerprintOf(ca);
  if (fingerprint !== undefined) {
    if (fingerprint.toLowerCase().replace(/^sha256|[\s:]/g, '') === found) return ca;
    throw new BenchgateError(
      'forbidden',
      `The CA of ${url} has another fingerprint, so this may not be your gateway. Nothing was sent to it.`,
    );
  }
  const facts = `${url} signs its own certificate. Its CA has the fingerprint\n  ${found}`;
  if (
    ca === trustedBefore ||
    (process.stdin.isTTY &&
      (await agrees(facts, 'Is that what the gateway printed, or its Connect page shows?')))
  )
    return ca;
  throw new BenchgateError(
    'forbidden',
    `${facts}\nCompare that with what the gateway printed, and pass it as --fingerprint.`,
  );
}

/** One certificate alone, so that no other can ride in behind the one that is compared. */
async function caAt(url: string, connect: { ca?: string; rejectUnauthorized?: boolean }): Promise<string> {
  const options = {
    dispatcher: new Agent({ connect, maxResponseSize: 2 ** 16, pipelining: 0 }),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  } as const;
  const text = await (await fetch(`${url}/ca.pem`, options)).text();
  if (!text.startsWith('-----BEGIN'))
    throw new BenchgateError('unavailable', 'what answers there is no gateway');
  return new X509Certificate(text).toString();
}

function causeOf(error: unknown): string {
  return messageOf(error instanceof Error ? (error.cause ?? error) : error) || 'connection refused';
}
