import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';
import type { Era } from './load.ts';

/** What the gateway asks of clients in its `retry` field. */
const RECONNECT_MS = 4000;
const CLIENT_INFO = { name: 'perf', version: '1' };

/** An MCP client that lists the tools once, and keeps a stream open for list_changed. */
export class ListeningClient {
  listening = false;
  private readonly http: Client;
  private readonly era: Era;
  private readonly headers: Record<string, string>;

  constructor(url: string, token: string, era: Era) {
    this.http = new Client(url, { bodyTimeout: 0 });
    this.era = era;
    this.headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': era,
      authorization: `Bearer ${token}`,
    };
  }

  async start(): Promise<void> {
    if (this.era === '2025-11-25') {
      const params = { protocolVersion: this.era, capabilities: {}, clientInfo: CLIENT_INFO };
      const { headers, body } = await this.post('initialize', params);
      await body.dump();
      this.headers['mcp-session-id'] = String(headers['mcp-session-id']);
    }
    const list = await (await this.post('tools/list')).body.text();
    if (!list.includes('"tools"')) throw new Error(`No tools were listed: ${list}`);
    void this.keepListening();
  }

  stop(): Promise<void> {
    return this.http.destroy();
  }

  private async keepListening(): Promise<void> {
    while (!this.http.destroyed) {
      await this.listen().catch(() => undefined);
      this.listening = false;
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  private async listen(): Promise<void> {
    const { statusCode, headers, body } = await (this.era === '2025-11-25'
      ? this.http.request({ path: '/mcp', method: 'GET', headers: this.headers })
      : this.post('subscriptions/listen', { notifications: { toolsListChanged: true } }));
    this.listening = statusCode === 200 && String(headers['content-type']).startsWith('text/event-stream');
    await body.forEach(() => undefined);
  }

  private post(method: string, params: object = {}) {
    const isModern = this.era === '2026-07-28';
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': this.era,
      'io.modelcontextprotocol/clientCapabilities': {},
      'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
    };
    return this.http.request({
      path: '/mcp',
      method: 'POST',
      headers: isModern ? { ...this.headers, 'mcp-method': method } : this.headers,
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method,
        params: isModern ? { ...params, _meta } : params,
      }),
    });
  }
}
