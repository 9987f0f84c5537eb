import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { randomUUID } from 'node:crypto';

export const text = (words: string) => ({ content: [{ type: 'text', text: words }] });
export const tool = (name: string, more: object = {}) => ({
  name,
  description: `The tool ${name.split(':').at(-1)}.`,
  inputSchema: { type: 'object' },
  ...more,
});

/**
 * An MCP server of the 2025 revisions over HTTP, with sessions and a stream of notices. It is written without
 * an SDK so that a test can make it break the rules, and it keeps all that it receives.
 */
export class RawServer {
  tools: any[] = [];
  received: { method: string; id?: number; params: any; headers: IncomingMessage['headers'] }[] = [];
  list: (cursor?: string) => object = () => ({ tools: this.tools });
  /** Gives the result, or nothing to leave the response as it is. */
  answer: (name: string, args: any, response: ServerResponse) => object | undefined = text;
  port = 0;
  requests = 0;
  private session = '';
  private readonly streams = new Set<ServerResponse>();
  private readonly server;
  private readonly scheme: string;

  constructor(tls?: { key: Buffer; cert: Buffer }) {
    const serve = (request: IncomingMessage, response: ServerResponse) => void this.serve(request, response);
    this.server = tls ? createHttpsServer(tls, serve) : createHttpServer(serve);
    this.scheme = tls ? 'https' : 'http';
  }

  get url(): string {
    return `${this.scheme}://localhost:${this.port}/mcp`;
  }

  get calls(): { name: string; arguments: any }[] {
    return this.received.filter(({ method }) => method === 'tools/call').map(({ params }) => params);
  }

  get isHeard(): boolean {
    return this.streams.size > 0;
  }

  /** On the same port, after the first time. */
  async start(): Promise<this> {
    this.forgetSessions();
    await new Promise<void>((resolve) => this.server.listen(this.port, '127.0.0.1', resolve));
    this.port = (this.server.address() as AddressInfo).port;
    return this;
  }

  stop(): Promise<unknown> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    return closed;
  }

  forgetSessions(): void {
    this.session = randomUUID();
  }

  offer(tools: object[]): void {
    this.tools = tools;
    const notice = JSON.stringify({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
    for (const stream of this.streams) stream.write(`data: ${notice}\n\n`);
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    this.requests++;
    const { headers } = request;
    const { id, method, params } = request.method === 'POST' ? ((await json(request)) as any) : ({} as any);
    if (method !== 'initialize' && headers['mcp-session-id'] !== this.session)
      return response.writeHead(headers['mcp-session-id'] ? 404 : 400).end();
    if (request.method === 'GET') {
      this.streams.add(response.on('close', () => this.streams.delete(response)));
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    }
    this.received.push({ method, id, params, headers });
    if (id === undefined) return response.writeHead(202).end();
    const result = this.resultOf(method, params, response);
    if (!result) return;
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': this.session });
    return response.end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  }

  private resultOf(method: string, params: any, response: ServerResponse): object | undefined {
    if (method === 'tools/list') return this.list(params?.cursor);
    if (method === 'tools/call') return this.answer(params.name, params.arguments, response);
    return {
      protocolVersion: '2025-06-18',
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'raw', version: '1' },
    };
  }
}
