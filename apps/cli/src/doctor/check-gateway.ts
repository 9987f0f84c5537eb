import { json } from 'node:stream/consumers';
import { messageOf } from '#contracts/errors';
import { within } from '#contracts/within';
import { probeLink } from '#edge/start';
import { gatewayUrl, send } from '../client/api.js';
import { checkClock } from './check-clock.js';
import { type Finding, findingsOf } from './finding.js';
import type { Enrolment } from './read-setup.js';

const ANSWERED_WITHIN_MS = 15_000;

/** The gateway of BENCHGATE_URL, as the client commands reach it. No token is sent. */
export function checkGateway(): Promise<Finding[]> {
  const found = findingsOf('gateway');
  const origin = URL.parse(gatewayUrl())?.origin ?? '';
  const ask = async (): Promise<Finding[]> => {
    // `send` starts at /api/v1.
    const response = await send('GET', '/../../readyz', {}, { anonymous: true });
    const clock = checkClock(response.headers.date, origin);
    const body = (await json(response).catch(() => null)) as { status?: unknown } | null;
    return body?.status === 'ok'
      ? [found('ok', `The gateway at ${origin} is ready.`), clock]
      : [found('failed', `What answers at ${origin} is not a gateway. Correct BENCHGATE_URL.`)];
  };
  return within(ANSWERED_WITHIN_MS, ask(), () => [
    found('failed', `${origin} takes the connection but does not answer. Look at the gateway's log.`),
  ]).catch((error: unknown) => [found('failed', `Asking BENCHGATE_URL for /readyz: ${messageOf(error)}`)]);
}

/** An edge's gateway, at its link address and under its pinned CA. */
export async function checkLink(enrolment: Enrolment): Promise<Finding[]> {
  const found = findingsOf('link');
  const { benchName, address } = enrolment;
  try {
    const clock = checkClock(await probeLink(enrolment), address);
    return [found('ok', `${benchName} reaches its gateway at ${address}, which has the pinned CA.`), clock];
  } catch (error) {
    const reason = messageOf(error);
    const advice = /certificate/i.test(reason)
      ? 'Another gateway, or a proxy that ends TLS, answers there. Let the link bypass the proxy, or join anew.'
      : 'Check that it runs and that no firewall blocks the port. If it has moved, start the edge with --gateway.';
    return [found('failed', `${benchName} cannot reach its gateway at ${address} (${reason}). ${advice}`)];
  }
}
