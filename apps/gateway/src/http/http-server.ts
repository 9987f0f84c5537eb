import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { createSecureContext } from 'node:tls';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { errorCodes, type FastifyRequest } from 'fastify';
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { within } from '#contracts/within';
import type { Addresses } from '../addresses.js';
import type { GatewayConfig } from '../config.js';
import { Upload } from '../features/operation.js';
import {
  fromYesterday,
  type CertificateAuthority,
  type KeyAndCertificate,
} from '../identity/certificate-authority.js';
import { parseJsonBody } from './json-body.js';

const UPLOAD_STALLED_MS = 30_000;
const DRAIN_MS = 10_000;
const LAST_ANSWERS_MS = 2000;

export async function createHttpServer(
  config: GatewayConfig,
  addresses: Addresses,
  authority: CertificateAuthority,
): Promise<FastifyAdapter> {
  const options = {
    bodyLimit: LIMITS.requestBytes,
    // Long enough for an upload. Headers still get a minute.
    requestTimeout: 600_000,
    skipMiddie: true,
    forceCloseConnections: false,
    // The proxy is the nearest hop, and only what it adds is believed.
    trustProxy: config.settings.behindProxy && ((_: string, hop: number) => hop === 0),
  };
  const adapter = config.servesTls
    ? new FastifyAdapter({
        ...options,
        https:
          (await operatorCertificate(config)) ??
          (await authority.issue(addresses.hostnames, fromYesterday())),
      })
    : new FastifyAdapter(options);
  adapter.getInstance().removeAllContentTypeParsers();
  adapter.getInstance().addContentTypeParser('application/json', { parseAs: 'buffer' }, parseJsonBody);
  adapter.getInstance().addContentTypeParser('application/octet-stream', passUpload);
  return adapter;
}

/** The body is read only by the operation, once its caller is authorised. */
function passUpload(
  { routeOptions, headers }: FastifyRequest,
  body: IncomingMessage,
  done: (error: Error | null, body?: Upload) => void,
): void {
  const bytes = Number(headers['content-length']);
  if (!routeOptions.config.takesBytes) return done(new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE());
  // It has room set aside, which a client that has vanished must give back.
  body.setTimeout(UPLOAD_STALLED_MS, () => body.destroy());
  done(
    null,
    Number.isSafeInteger(bytes) ? new Upload(bytes, body.iterator({ destroyOnReturn: false })) : undefined,
  );
}

/** Takes no new requests, and gives open ones time to finish. `giveUp` must then make the rest answer. */
export async function drainHttpServer(adapter: FastifyAdapter, giveUp: () => void): Promise<void> {
  const fastify = adapter.getInstance();
  const sweep = setInterval(() => fastify.server.closeIdleConnections(), 20);
  const closed = fastify.close();
  await within(DRAIN_MS, closed, () => undefined);
  giveUp();
  await within(LAST_ANSWERS_MS, closed, () => undefined);
  clearInterval(sweep);
  fastify.server.closeAllConnections();
}

async function operatorCertificate({
  settings: { tlsCert, tlsKey },
}: GatewayConfig): Promise<KeyAndCertificate | undefined> {
  if (!tlsCert || !tlsKey) return undefined;
  try {
    const pair = { cert: await readFile(tlsCert, 'utf8'), key: await readFile(tlsKey, 'utf8') };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new BenchgateError('invalid_config', `Cannot use --tls-cert and --tls-key: ${messageOf(error)}`);
  }
}
