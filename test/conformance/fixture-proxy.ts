import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Lab } from '../support/lab.ts';

/**
 * Stands before the gateway on loopback, since the suite can send no token and calls its fixtures by fixed names.
 * It adds the token, and in a request swaps each key of `names` for the gateway's name of the same thing.
 * Host, Origin and every answer pass unchanged.
 */
export async function startFixtureProxy(lab: Lab, names: Map<string, string>): Promise<string> {
  const server = createServer(async (request, response) => {
    let body = await text(request);
    for (const [theirs, ours] of names) body = body.replaceAll(`"${theirs}"`, `"${ours}"`);
    const headers = { ...request.headers, authorization: `Bearer ${lab.tokens.admin}` };
    const named = names.get(String(headers['mcp-name']));
    if (named) headers['mcp-name'] = named;
    if (headers['content-length']) headers['content-length'] = String(Buffer.byteLength(body));
    const onward = forward(lab.mcpUrl, { method: request.method, headers, agent: false }, (answer) => {
      response.writeHead(Number(answer.statusCode), answer.headers).flushHeaders();
      pipeline(answer, response, () => undefined);
    });
    response.on('close', () => onward.destroy());
    onward.on('error', () => response.destroy()).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  lab.scratch.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}
