import { once } from 'node:events';
import {
  isJSONRPCNotification,
  SdkHttpError,
  serializeMessage,
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  StreamableHTTPClientTransport,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
} from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '#contracts/errors';
import { apiUrl, ownToken } from '../api.js';
import { gatewayFetch } from '../gateway-fetch.js';
import { tell } from '../output.js';

const BRIDGE_FAILED = 1;
const RECONNECTING = {
  initialReconnectionDelay: 500,
  maxReconnectionDelay: 10_000,
  reconnectionDelayGrowFactor: 1.5,
  maxRetries: Infinity,
};

export function gatewayTransport(token: string): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL('/mcp', apiUrl('')), {
    fetch: gatewayFetch(),
    requestInit: { headers: { authorization: `Bearer ${token}` } },
    reconnectionOptions: RECONNECTING,
  });
}

/** Passes messages as they are between a local client and the gateway, in either era. It never sends one twice (P3). */
export async function bridgeStdio(): Promise<void> {
  const local = new StdioServerTransport();
  const gateway = gatewayTransport(ownToken());
  const open = new Map<RequestId, { request: JSONRPCRequest; abort: AbortController }>();

  let isLeaving = false;

  /** A pipe closes at once, and its calls still want their answers. */
  function exitIfDone(): void {
    if (isLeaving && [...open.values()].every(({ request }) => request.method === 'subscriptions/listen'))
      process.exit();
  }

  function toClient(message: JSONRPCMessage): void {
    const id = 'method' in message ? undefined : message.id;
    const asked = id === undefined ? undefined : open.get(id);
    if (asked?.request.method === 'initialize' && isJSONRPCResultResponse(message))
      gateway.setProtocolVersion(String(message.result.protocolVersion));
    if (id !== undefined) open.delete(id);
    // The SDK's transport sends nothing once stdin has ended.
    process.stdout.write(serializeMessage(message), exitIfDone);
  }

  function toGateway(message: JSONRPCMessage): void {
    if (isJSONRPCRequest(message)) return ask(message);
    const cancelled =
      isJSONRPCNotification(message) && message.method === 'notifications/cancelled'
        ? (message.params?.requestId as RequestId)
        : undefined;
    const asked = cancelled === undefined ? undefined : open.get(cancelled);
    if (asked) open.delete(asked.request.id);
    // Revision 2026-07-28 has no session, and there hanging up is the cancel.
    if (asked && gateway.sessionId === undefined) asked.abort.abort();
    else gateway.send(message).catch((error: unknown) => tell(messageOf(error)));
  }

  function ask(request: JSONRPCRequest): void {
    const asked = { request, abort: new AbortController() };
    const fail = (cause: unknown): void =>
      open.get(request.id) === asked ? toClient(failureOf(request, cause)) : undefined;
    open.set(request.id, asked);
    gateway
      .send(request, {
        requestSignal: asked.abort.signal,
        onRequestStreamEnd: () => fail('its answer broke off'),
      })
      .catch(fail);
  }

  local.onmessage = toGateway;
  gateway.onmessage = toClient;
  await gateway.start();
  await local.start();
  await once(process.stdin, 'close');
  isLeaving = true;
  exitIfDone();
}

function failureOf({ id, method }: JSONRPCRequest, thrown: unknown): JSONRPCMessage {
  const refusal = refusalIn(thrown);
  if (refusal) return { jsonrpc: '2.0', id, error: refusal };
  const cause = thrown instanceof Error ? (thrown.cause ?? thrown) : thrown;
  const { code, status = 500 } = Object(cause) as { code?: unknown; status?: number };
  const wasNotRun =
    status < 500 || /^(ECONNREFUSED|ENOTFOUND|UNAUTHORIZED)$|CERT|UNABLE_TO_VERIFY/.test(String(code));
  const text = `The gateway did not answer (${messageOf(cause) || String(code)}).`;
  const message =
    method !== 'tools/call' || wasNotRun
      ? `unavailable: ${text} Nothing was run.`
      : `outcome_unknown: ${text} The call may or may not have run: see get_history before you repeat it.`;
  return { jsonrpc: '2.0', id, error: { code: BRIDGE_FAILED, message } };
}

/** What the gateway itself said with an HTTP error. It has no id, since it did not read the request. */
function refusalIn(thrown: unknown): { code: number; message: string } | undefined {
  if (!(thrown instanceof SdkHttpError)) return undefined;
  try {
    const { jsonrpc, error } = JSON.parse(String(thrown.data.text)) as Partial<JSONRPCErrorResponse>;
    return jsonrpc ? error : undefined;
  } catch {
    return undefined;
  }
}
