import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  createMcpHandler,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Cancellation } from '#contracts/cancellation';
import { isJsonObject } from '#contracts/json';
import { clientName } from './client-name.js';
import { Exchange } from './exchange.js';
import { Listeners } from './listeners.js';
import { SdkServers } from './sdk-server.js';
import { isToolCallRequest, ToolCalls, type ToolCallRequest } from './tool-calls.js';

const REVISION = '2026-07-28';
const SDK_HEADERS = ['content-type', 'accept', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

/** Whether the header or the body names a revision of the modern era. */
export function claimsModernEra({ headers, body }: FastifyRequest): boolean {
  const meta = isJsonObject(body) && isJsonObject(body.params) ? body.params._meta : undefined;
  return (
    String(headers['mcp-protocol-version'] ?? '') >= REVISION ||
    (isJsonObject(meta) && PROTOCOL_VERSION_META_KEY in meta)
  );
}

/** Revision 2026-07-28: no sessions, subscriptions by POST, and cancelling by disconnecting. */
@Injectable()
export class ModernEra {
  constructor(
    private readonly servers: SdkServers,
    private readonly toolCalls: ToolCalls,
    private readonly listeners: Listeners,
  ) {}

  async post(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { caller, body } = request;
    if (!isToolCallRequest(body) || !hasValidEnvelope(request, body)) return this.leaveToSdk(request, reply);
    const exchange = new Exchange(reply.hijack().raw);
    const cancellation = new Cancellation();
    reply.raw.on('close', () => cancellation.request());
    caller.client = clientName(body.params._meta?.[CLIENT_INFO_META_KEY]) ?? caller.client;
    exchange.finish(await this.toolCalls.answer(caller, body, { exchange, cancellation, modern: true }));
  }

  /** Discovery, lists, subscriptions, and the exact protocol error for whatever is malformed. */
  private async leaveToSdk({ caller, body, headers }: FastifyRequest, reply: FastifyReply): Promise<void> {
    // A handler of its own, so that its notices and its end concern this client alone.
    const handler = createMcpHandler(() => this.servers.create(caller), {
      legacy: 'reject',
    });
    const close = (): void => void handler.close();
    reply.raw.once('close', close);
    if (isJsonObject(body) && body.method === 'subscriptions/listen') {
      this.listeners.add(caller, reply.raw, { toolsChanged: () => handler.notify.toolsChanged(), close });
    }
    const passed = SDK_HEADERS.filter((name) => name in headers).map((name): [string, string] => [
      name,
      String(headers[name]),
    ]);
    const forwarded = new Request('http://gateway/mcp', { method: 'POST', headers: passed });
    await reply.send(await handler.fetch(forwarded, { parsedBody: body }));
  }
}

function hasValidEnvelope(
  { headers }: FastifyRequest,
  { params: { name, _meta: meta } }: ToolCallRequest,
): boolean {
  return (
    meta?.[PROTOCOL_VERSION_META_KEY] === REVISION &&
    isJsonObject(meta[CLIENT_CAPABILITIES_META_KEY]) &&
    headers['mcp-protocol-version'] === REVISION &&
    headers['mcp-method'] === 'tools/call' &&
    (headers['mcp-name'] === name ||
      headers['mcp-name'] === `=?base64?${Buffer.from(name).toString('base64')}?=`)
  );
}
