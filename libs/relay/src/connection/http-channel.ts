import {
  isJSONRPCRequest,
  StreamableHTTPClientTransport,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { Agent, fetch, type RequestInit } from 'undici';
import { within } from '#contracts/within';
import type { HttpServer } from '../relay-config.js';
import { ANSWER_LOST, LONGEST_MESSAGE_BYTES, type Channel } from './channel.js';
import { trustedConnector } from './trusted-connector.js';

const GOODBYE_WITHIN_MS = 500;
const NEWLINE = 10;
/** The specification says 404 for a session that is gone; many servers say 400. */
const SESSION_GONE = [400, 404];

/** The SDK would wait for its timeout when a call's stream ends without an answer. */
class WatchfulTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== 'tools/call') return super.send(message, options);
    // After a real answer, the SDK ignores this second one.
    const error = { code: ANSWER_LOST, message: 'Its stream ended without an answer' };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** `onBroken` hears of every sign that the server may no longer be the one that was there. */
export function httpChannel(server: HttpServer, onBroken: (cause: unknown) => void): Channel {
  // Calls have deadlines of their own, and a stream of notices may be silent for days.
  const dispatcher = new Agent({ connect: trustedConnector(server), headersTimeout: 0, bodyTimeout: 0 });
  let hasListened = false;

  const watchedFetch: FetchLike = async (url, init) => {
    const broke = (cause: unknown): void => {
      // Later, so that the call which met the failure gets its own error first.
      if (!init?.signal?.aborted) setImmediate(onBroken, cause);
    };
    const response = await fetch(url, { ...(init as RequestInit), dispatcher }).catch((error: unknown) => {
      broke(error);
      throw error;
    });
    const { status, statusText, ok } = response;
    // Some servers refuse every GET in the same words.
    const isTelling = init?.method === 'GET' ? hasListened : transport.sessionId !== undefined;
    if (isTelling && SESSION_GONE.includes(status)) broke(new Error('It no longer knows the session'));
    hasListened ||= ok && init?.method === 'GET';
    const isStream = response.headers.get('content-type')?.startsWith('text/event-stream') ?? false;
    const body = response.body && ReadableStream.from(bounded(response.body, isStream, broke));
    return new Response(body, { status, statusText, headers: [...response.headers] });
  };

  const transport: WatchfulTransport = new WatchfulTransport(new URL(server.url), {
    fetch: watchedFetch,
    requestInit: { headers: server.headers },
    reconnectionOptions: {
      initialReconnectionDelay: 200,
      maxReconnectionDelay: 2000,
      reconnectionDelayGrowFactor: 2,
      maxRetries: 3,
    },
  });
  return {
    transport,
    lastWords: () => '',
    async close() {
      const goodbye = transport.terminateSession().catch(() => undefined);
      await within(GOODBYE_WITHIN_MS, goodbye, () => undefined);
      await transport.close();
      await dispatcher.destroy();
    },
  };
}

async function* bounded(
  chunks: AsyncIterable<Uint8Array>,
  isStream: boolean,
  broke: (cause: unknown) => void,
): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  try {
    for await (const chunk of chunks) {
      bytes = (isStream && chunk.includes(NEWLINE) ? 0 : bytes) + chunk.length;
      if (bytes > LONGEST_MESSAGE_BYTES)
        throw new Error(`It sent a message of more than ${LONGEST_MESSAGE_BYTES} bytes`);
      yield chunk;
    }
  } catch (error) {
    broke(error);
    throw error;
  }
}
