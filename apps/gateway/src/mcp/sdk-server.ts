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
import { VERSION } from '#contracts/version';

export const SERVER_INFO = { name: 'benchgate', version: VERSION };

const INSTRUCTIONS = `benchgate connects you to real lab hardware that a team shares. Your calls move real signals and are recorded.
Start with list_benches. A device's tools are named <kind>__<tool>; pass "bench" to say which bench you mean.
For a sweep, or any work of many calls, use run_javascript.
Your first write holds a free bench for you. Call release_bench when your user is done with it, which switches it to its safe state. If anything looks wrong, call stop_bench.
An error starts with a code and says what to do next. After outcome_unknown or timeout the call may have run: read the device's state before you repeat it.`;

/** The SDK answers everything but a well-formed tools/call, which `ToolCalls` serves without it for speed. */
export function createSdkServer(listTools: () => Promise<object[]>, more: ServerCapabilities = {}): Server {
  const server = new Server(SERVER_INFO, {
    capabilities: { tools: { listChanged: true }, ...more },
    instructions: INSTRUCTIONS,
  });
  server.setRequestHandler('tools/list', async ({ params }) => {
    if (params?.cursor !== undefined)
      throw new ProtocolError(INVALID_PARAMS, 'There is only one page, so no cursor is valid.');
    return { tools: (await listTools()) as Tool[] };
  });
  server.setRequestHandler('tools/call', () => {
    throw new ProtocolError(INVALID_PARAMS, 'The tools/call request is malformed.');
  });
  return server;
}

/** Has a server answer one request, and closes it. */
export async function answerOnce(server: Server, request: JSONRPCRequest): Promise<JSONRPCMessage> {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const answer = new Promise<JSONRPCMessage>((resolve) => (ours.onmessage = resolve));
  await server.connect(theirs);
  await ours.send(request);
  return answer.finally(() => server.close());
}
