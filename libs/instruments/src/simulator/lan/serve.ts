import { addressText } from '../../transport/address.js';
import type { Protocol, Responder, Served } from '../responder.js';
import { listen } from './listen.js';
import { socketServer } from './socket-server.js';

export interface ServeOptions {
  host?: string;
  port?: number;
  /** For VXI-11. Clients look for a portmapper on 111, which only root may open. */
  portmapperPort?: number;
  /** Ends each reply, and each message on a raw socket. */
  terminator?: string;
}

/** Puts an instrument on the network. */
export async function serve(
  responder: Responder,
  protocol: Protocol,
  { host = '127.0.0.1', port = 0, terminator = '\n' }: ServeOptions = {},
): Promise<Served> {
  if (protocol !== 'socket') throw new Error(`${protocol} is not supported yet.`);
  const listener = await listen(host, port, socketServer(responder, terminator));
  return { ...listener, address: addressText({ protocol, host, port: listener.port }) };
}
