import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Channel } from '../../transport/stream/channel.js';

/** Serves one connection, which is cut when this settles. */
export type Conversation = (channel: Channel) => Promise<void>;

export interface Listener {
  port: number;
  close(): Promise<void>;
}

export async function listen(host: string, port: number, converse: Conversation): Promise<Listener> {
  const channels = new Set<Channel>();
  const server = createServer({ noDelay: true }, (socket) => {
    const channel = new Channel(socket);
    const cut = () => {
      channel.close();
      channels.delete(channel);
    };
    channels.add(channel);
    converse(channel).then(cut, cut);
  });
  await once(server.listen(port, host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const stopped = new Promise((resolve) => server.close(resolve));
      for (const channel of channels) channel.close();
      await stopped;
    },
  };
}
