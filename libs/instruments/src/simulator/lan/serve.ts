import { addressText } from '../../transport/address.js';
import { PORTMAPPER } from '../../transport/lan/vxi11/protocol.js';
import type { Protocol, Responder, Served } from '../responder.js';
import { HISLIP_DEVICE, hislipServer } from './hislip-server.js';
import { listen } from './listen.js';
import { portmapperServer } from './portmapper-server.js';
import { socketServer } from './socket-server.js';
import { VXI11_DEVICE, vxi11Server } from './vxi11-server.js';

const SERVERS = {
  socket: { server: socketServer, device: '' },
  vxi11: { server: vxi11Server, device: VXI11_DEVICE },
  hislip: { server: hislipServer, device: HISLIP_DEVICE },
};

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
  { host = '127.0.0.1', port = 0, portmapperPort, terminator = '\n' }: ServeOptions = {},
): Promise<Served> {
  const { server, device } = SERVERS[protocol];
  const main = await listen(host, port, server(responder, terminator));
  const listeners = [main];
  const close = async () => {
    await Promise.all(listeners.map((listener) => listener.close()));
  };
  if (protocol === 'vxi11' && portmapperPort !== undefined) {
    try {
      listeners.push(await listen(host, portmapperPort, portmapperServer(main.port)));
    } catch (error) {
      await close();
      throw error;
    }
  }
  const isMapped = protocol === 'vxi11' && portmapperPort === PORTMAPPER.port;
  const address = addressText(
    isMapped ? { protocol, host, device } : { protocol, host, device, port: main.port },
  );
  return { address, port: main.port, close };
}
