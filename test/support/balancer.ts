import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Scratch } from './scratch.ts';

/** A TCP load balancer with no stickiness, whose connections a test can cut or stall. */
export class Balancer {
  port = 0;
  /** The ports that take new connections, in turn. */
  backends: () => number[] = () => [];
  private readonly pairs = new Set<Socket[]>();
  private turn = 0;

  static async start(scratch: Scratch): Promise<Balancer> {
    const balancer = new Balancer();
    const server = createServer({ noDelay: true }, (client) => void balancer.pass(client));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    balancer.port = (server.address() as AddressInfo).port;
    scratch.defer(() => {
      server.close();
      balancer.cut();
    });
    return balancer;
  }

  cut(): void {
    for (const sockets of this.pairs) for (const socket of sockets) socket.destroy();
  }

  /** Holds up what is sent on today's connections until the result is called, and then delivers it. */
  stall(): () => void {
    const stalled = [...this.pairs].flat();
    for (const socket of stalled) socket.pause();
    return () => stalled.forEach((socket) => socket.resume());
  }

  private async pass(client: Socket): Promise<void> {
    client.on('error', () => undefined);
    const ports = this.backends();
    const first = this.turn++;
    for (let tries = 0; tries < ports.length; tries++) {
      const server = connect({
        port: ports[(first + tries) % ports.length],
        host: '127.0.0.1',
        noDelay: true,
      });
      if (!(await once(server, 'connect').catch(() => undefined))) continue;
      const pair = [client, server];
      this.pairs.add(pair);
      for (const [from, to] of [pair, pair.toReversed()])
        from
          .on('data', (bytes) => to.write(bytes))
          .on('error', () => undefined)
          .on('close', () => {
            this.pairs.delete(pair);
            to.end();
          });
      return;
    }
    client.destroy();
  }
}
