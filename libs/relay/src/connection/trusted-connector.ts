import { readFileSync } from 'node:fs';
import type { TLSSocket } from 'node:tls';
import { buildConnector } from 'undici';
import { isLoopback } from '#contracts/loopback';
import type { HttpServer } from '../relay-config.js';
import { NotSent } from './channel.js';

const CONNECT_WITHIN_MS = 5000;

/** Opens sockets to one server, and judges its certificate before anything is sent. */
export function trustedConnector(server: HttpServer): buildConnector.connector {
  const connect = buildConnector({
    ca: server.caFile === undefined ? undefined : readFileSync(server.caFile),
    rejectUnauthorized: false,
    // A resumed session shows no certificate.
    maxCachedSessions: 0,
    allowH2: false,
    timeout: CONNECT_WITHIN_MS,
  });
  return (options, callback) => {
    connect(options, (error, socket) => {
      if (error) {
        const reason = error.message || String((error as NodeJS.ErrnoException).code);
        return callback(new NotSent(`It cannot be reached (${reason})`), null);
      }
      const doubt = options.protocol === 'https:' ? doubtAbout(socket as TLSSocket, server) : undefined;
      if (!doubt) return callback(null, socket);
      socket.destroy();
      callback(new NotSent(doubt), null);
    });
  };
}

function doubtAbout(socket: TLSSocket, { url, caFile, fingerprint }: HttpServer): string | undefined {
  const shown = socket.getPeerX509Certificate()?.fingerprint256.replaceAll(':', '').toLowerCase();
  if (fingerprint)
    return shown === fingerprint
      ? undefined
      : `Its certificate has the fingerprint ${String(shown)}, not the one in bench.yaml`;
  const peer = socket.remoteAddress?.replace(/^::ffff:/, '') ?? '';
  // Nothing can come between two programs on one PC, so this is no weaker than plain HTTP there.
  const staysOnThisPc = isLoopback(new URL(url).hostname) && isLoopback(peer);
  if (socket.authorized || (staysOnThisPc && caFile === undefined)) return undefined;
  return `Its certificate is not trusted (${String(socket.authorizationError)}). Set "caFile", or if ${String(shown)} is the right one, "fingerprint"`;
}
