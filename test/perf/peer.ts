import { spawn } from 'node:child_process';
import { ROOT } from '../support/command.ts';
import { freePort, until, type Scratch } from '../support/scratch.ts';
import type { Endpoint } from './load.ts';

export const PEER_SERVER = { command: process.execPath, args: [`${ROOT}test/perf/peer-server.ts`] };

/** mcp-proxy, which has no auth and no audit, in front of a stdio server. */
export async function startPeer(scratch: Scratch): Promise<Endpoint> {
  const port = String(await freePort());
  const flags = ['--host', '127.0.0.1', '--port', port, '--server', 'stream', '--no-eventStore'];
  const upstream = [PEER_SERVER.command, ...PEER_SERVER.args];
  const proxy = spawn(process.execPath, [`${ROOT}node_modules/.bin/mcp-proxy`, ...flags, '--', ...upstream], {
    stdio: 'ignore',
  });
  scratch.defer(() => proxy.kill());
  await until('mcp-proxy', () => fetch(`http://127.0.0.1:${port}/ping`).catch(() => undefined));
  return { url: `http://127.0.0.1:${port}/mcp` };
}
