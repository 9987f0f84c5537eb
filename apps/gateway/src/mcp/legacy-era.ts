import {
  classifyInboundRequest,
  isInitializeRequest,
  isJSONRPCNotification,
  isJSONRPCRequest,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { LOG_LEVELS, type LogLevel } from '#contracts/call-output';
import { Cancellation } from '#contracts/cancellation';
import { LIMITS } from '#contracts/limits';
import { EventStream } from '../http/event-stream.js';
import { HttpRefusal } from '../http/http-refusal.js';
import type { Caller } from '../identity/caller.js';
import { Peers, type Topic } from '../replicas/peers.js';
import { clientName } from './client-name.js';
import { Exchange } from './exchange.js';
import { Listeners } from './listeners.js';
import { answerOnce, SdkServers } from './sdk-server.js';
import { Sessions, type Session } from './sessions.js';
import { isToolCallRequest, ToolCalls, type ToolCallRequest } from './tool-calls.js';

/** Clients try twice before they give the stream up, so this spans a restart. */
const RECONNECT_AFTER_MS = 4000;

/** Revisions 2025-03-26 to 2025-11-25: sessions, a GET stream, and cancelling by notification. */
@Injectable()
export class LegacyEra {
  private readonly cancellable = new Map<string, Cancellation>();
  private readonly streams = new Map<string, EventStream>();
  private readonly logLevels = new LRUCache<string, LogLevel>({ max: 10_000 });
  /** A client's next request may reach another replica than its last. */
  private readonly cancels: Topic<string, void>;
  private readonly levels: Topic<[session: string, LogLevel], undefined>;

  constructor(
    private readonly sessions: Sessions,
    private readonly servers: SdkServers,
    private readonly toolCalls: ToolCalls,
    private readonly listeners: Listeners,
    peers: Peers,
  ) {
    this.cancels = peers.topic('cancel', (key) => this.cancellable.get(key)?.request());
    this.levels = peers.topic('log level', ([session, level]) => void this.logLevels.set(session, level));
  }

  async post(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { body } = request;
    if (isToolCallRequest(body)) {
      const session = this.sessionOf(request);
      const exchange = new Exchange(reply.hijack().raw);
      return exchange.finish(await this.call(request.caller, session, body, exchange));
    }
    assertJsonRpc(body);
    const opening = isInitializeRequest(body);
    const session = opening ? undefined : this.sessionOf(request);
    if (opening)
      reply.raw.setHeader(
        'mcp-session-id',
        this.sessions.open(request.caller, clientName(body.params.clientInfo)),
      );

    const exchange = new Exchange(reply.hijack().raw);
    const messages: unknown[] = [body].flat();
    const answers = await Promise.all(
      messages.map((message) => this.handle(request.caller, session, message, exchange)),
    );
    if (!messages.some(isJSONRPCRequest)) return void reply.raw.writeHead(202).end();
    exchange.finish(Array.isArray(body) && answers.some(Boolean) ? answers.filter(Boolean) : answers[0]);
  }

  listen(request: FastifyRequest, reply: FastifyReply): void {
    const session = this.sessionOf(request);
    if (!session)
      throw new HttpRefusal(405, 'invalid_request', 'GET needs the Mcp-Session-Id that initialize returned.');
    const toolsChanged = (): void =>
      stream.send({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
    const tell = (data: string): void =>
      stream.send({
        jsonrpc: '2.0',
        method: 'notifications/message',
        params: { level: 'alert', logger: 'reservations', data },
      });
    this.listeners.add(request.caller, reply.raw, { toolsChanged, tell, close: () => stream.end() });
    const stream = new EventStream(reply.hijack().raw);
    stream.reconnectAfter(RECONNECT_AFTER_MS);
    // Each message may go on one stream only.
    this.streams.get(session.id)?.end();
    this.streams.set(session.id, stream);
    reply.raw.once('close', () => this.streams.get(session.id) === stream && this.streams.delete(session.id));
    if (session.openedAt < this.listeners.lastChangeAt) toolsChanged();
  }

  /** A session is optional: without one a client only goes without list_changed and cancel. */
  private sessionOf({ caller, headers }: FastifyRequest): Session | undefined {
    const { 'mcp-session-id': sessionId, 'mcp-protocol-version': version } = headers;
    if (typeof version === 'string' && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      throw new HttpRefusal(400, 'invalid_request', `MCP-Protocol-Version ${version} is not supported.`);
    }
    return typeof sessionId === 'string' ? this.sessions.find(caller, sessionId) : undefined;
  }

  private async handle(
    caller: Caller,
    session: Session | undefined,
    message: unknown,
    exchange: Exchange,
  ): Promise<object | undefined> {
    if (isToolCallRequest(message)) return this.call(caller, session, message, exchange);
    if (isJSONRPCRequest(message)) {
      const level =
        message.method === 'logging/setLevel' && LOG_LEVELS.find((known) => known === message.params?.level);
      if (session && level) {
        this.logLevels.set(session.id, level);
        await this.levels.askAll([session.id, level]);
      }
      return answerOnce(this.servers.create(caller, { logging: {} }), message);
    }
    if (session && isJSONRPCNotification(message) && message.method === 'notifications/cancelled') {
      const key = requestKey(session, message.params?.requestId);
      this.cancellable.get(key)?.request();
      this.cancels.tell(key);
    }
    return undefined;
  }

  /** A client that disconnects has not cancelled. */
  private async call(
    caller: Caller,
    session: Session | undefined,
    request: ToolCallRequest,
    exchange: Exchange,
  ): Promise<object | undefined> {
    const cancellation = new Cancellation();
    const key = session && requestKey(session, request.id);
    if (key) this.cancellable.set(key, cancellation);
    caller.client = session?.client ?? caller.client;
    const logLevel = session && this.logLevels.get(session.id);
    const answer = await this.toolCalls.answer(caller, request, {
      exchange,
      cancellation,
      modern: false,
      logLevel,
    });
    if (key) this.cancellable.delete(key);
    return cancellation.requested ? undefined : answer;
  }
}

function requestKey(session: Session, requestId: unknown): string {
  return `${session.id} ${JSON.stringify(requestId)}`;
}

function assertJsonRpc(body: unknown): void {
  if (Array.isArray(body) && body.length > LIMITS.batchMessages) {
    throw new HttpRefusal(400, 'limit_exceeded', `A batch may hold ${LIMITS.batchMessages} messages.`);
  }
  const route = classifyInboundRequest({ httpMethod: 'POST', body });
  if (route.kind === 'reject') throw new HttpRefusal(route.httpStatus, 'invalid_request', route.message);
}
