/* eslint-disable @typescript-eslint/no-deprecated -- the low-level Server is the SDK's way to a changing tool list */
import {
  InMemoryTransport,
  INVALID_PARAMS,
  ProtocolError,
  Server,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type ServerCapabilities,
  type Tool,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { VERSION } from '#contracts/version';
import { Tools } from '../features/tools.js';
import type { Caller } from '../identity/caller.js';
import { INSTRUCTIONS } from './instructions.js';
import { getPrompt, LISTED_PROMPTS } from './prompts.js';
import { RESOURCE_TEMPLATES, Resources } from './resources.js';

export const SERVER_INFO = { name: 'benchgate', version: VERSION };

/** Makes the SDK's server for one caller's request. */
@Injectable()
export class SdkServers {
  constructor(
    private readonly tools: Tools,
    private readonly resources: Resources,
  ) {}

  /** The SDK answers everything but a well-formed tools/call, which `ToolCalls` serves without it for speed. */
  create(caller: Caller, more: ServerCapabilities = {}): Server {
    const server = new Server(SERVER_INFO, {
      capabilities: { tools: { listChanged: true }, resources: {}, prompts: {}, ...more },
      instructions: INSTRUCTIONS,
    });
    server.setRequestHandler('tools/list', async ({ params }) => {
      assertFirstPage(params);
      const tools: object[] = await this.tools.listNow(caller);
      return { tools: tools as Tool[] };
    });
    server.setRequestHandler('resources/list', async ({ params }) => {
      assertFirstPage(params);
      return { resources: await this.resources.list(caller) };
    });
    server.setRequestHandler('resources/templates/list', ({ params }) => {
      assertFirstPage(params);
      return { resourceTemplates: RESOURCE_TEMPLATES };
    });
    server.setRequestHandler('resources/read', ({ params }) => this.resources.read(caller, params.uri));
    server.setRequestHandler('prompts/list', ({ params }) => {
      assertFirstPage(params);
      return { prompts: LISTED_PROMPTS };
    });
    server.setRequestHandler('prompts/get', ({ params }) => getPrompt(params.name, params.arguments));
    server.setRequestHandler('tools/call', () => {
      throw new ProtocolError(INVALID_PARAMS, 'The tools/call request is malformed.');
    });
    return server;
  }
}

function assertFirstPage(params?: { cursor?: string }): void {
  if (params?.cursor !== undefined)
    throw new ProtocolError(INVALID_PARAMS, 'There is only one page, so no cursor is valid.');
}

/** Has a server answer one request, and closes it. */
export async function answerOnce(server: Server, request: JSONRPCRequest): Promise<JSONRPCMessage> {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const answer = new Promise<JSONRPCMessage>((resolve) => (ours.onmessage = resolve));
  await server.connect(theirs);
  await ours.send(request);
  return answer.finally(() => server.close());
}
