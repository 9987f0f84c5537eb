import {
  Client as ClientV2,
  StreamableHTTPClientTransport as TransportV2,
} from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Lab } from './lab.ts';

export interface TestClient {
  /** For requests other than those of tools. */
  sdk: any;
  listChanges: number;
  list(): Promise<any[]>;
  call(name: string, args?: object, options?: object): Promise<any>;
}

async function connectV1(lab: Lab, token = lab.tokens.admin): Promise<TestClient> {
  const client = new ClientV1({ name: 'sdk-1', version: '1' });
  const wrapped: TestClient = {
    sdk: client,
    listChanges: 0,
    list: async () => (await client.listTools()).tools,
    call: (name, args, options) => client.callTool({ name, arguments: args }, undefined, options),
  };
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => void wrapped.listChanges++);
  await client.connect(
    new TransportV1(lab.mcpUrl, { requestInit: { headers: { authorization: `Bearer ${token}` } } }),
  );
  lab.scratch.defer(() => client.close());
  return wrapped;
}

async function connectV2(lab: Lab, token = lab.tokens.admin): Promise<TestClient> {
  const client = new ClientV2(
    { name: 'sdk-2', version: '1' },
    { versionNegotiation: { mode: { pin: '2026-07-28' } } },
  );
  const wrapped: TestClient = {
    sdk: client,
    listChanges: 0,
    list: async () => (await client.listTools()).tools,
    call: (name, args, options) => client.callTool({ name, arguments: args }, options),
  };
  client.setNotificationHandler('notifications/tools/list_changed', () => void wrapped.listChanges++);
  await client.connect(
    new TransportV2(lab.mcpUrl, { requestInit: { headers: { authorization: `Bearer ${token}` } } }),
  );
  await client.listen({ toolsListChanged: true });
  lab.scratch.defer(() => client.close());
  return wrapped;
}

export const CLIENTS = [
  { sdk: 'sdk-1', era: '2025-11-25', connect: connectV1 },
  { sdk: 'sdk-2', era: '2026-07-28', connect: connectV2 },
];

export function textOf(result: any): string {
  return result.content[0].text;
}

/** One POST to /mcp, as a client without an SDK would make it. */
export function postMcp(lab: Lab, body: unknown, headers: Record<string, string> = {}): Promise<Response> {
  return fetch(lab.mcpUrl, {
    method: 'POST',
    headers: { authorization: `Bearer ${lab.tokens.admin}`, 'content-type': 'application/json', ...headers },
    body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
  });
}

export function toolCall(id: number | string, name: string, args: object = {}): object {
  return { jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } };
}

export async function openSession(
  lab: Lab,
  token = lab.tokens.admin,
  protocolVersion = '2025-11-25',
): Promise<Record<string, string>> {
  const authorization = `Bearer ${token}`;
  const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  const response = await postMcp(
    lab,
    { jsonrpc: '2.0', id: 0, method: 'initialize', params },
    { authorization },
  );
  const { result } = await response.json();
  return {
    authorization,
    'mcp-session-id': String(response.headers.get('mcp-session-id')),
    'mcp-protocol-version': result.protocolVersion,
  };
}
