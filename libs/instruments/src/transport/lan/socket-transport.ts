import { TerminatedMessages } from '../stream/terminated-messages.js';
import { TransportError, type Transport, type TransportOptions } from '../transport.js';
import { dial } from './dial.js';
import type { SocketAddress } from './lan-address.js';

export async function openSocket(address: SocketAddress, options: TransportOptions): Promise<Transport> {
  const { channel, opened } = dial(address.host, address.port, options.timeoutMs);
  await opened;
  return new SocketTransport(
    address,
    options.terminator,
    new TerminatedMessages(channel, options.terminator),
  );
}

class SocketTransport implements Transport {
  private readonly ending = Promise.withResolvers<string>();
  readonly closed = this.ending.promise;

  constructor(
    private readonly address: SocketAddress,
    private readonly terminator: string,
    private messages: TerminatedMessages,
  ) {
    this.watch(messages);
  }

  write(message: string, timeoutMs: number): Promise<void> {
    return this.messages.write(message, timeoutMs);
  }

  read(timeoutMs: number): Promise<Buffer> {
    return this.messages.read(timeoutMs);
  }

  /** A raw socket has no device clear, but a late reply cannot reach a new connection. */
  async clear(timeoutMs: number): Promise<void> {
    const old = this.messages.channel;
    if (!old.isOpen) throw new TransportError('lost', await old.closed);
    // Many instruments take one client, so the old connection goes first.
    old.close();
    const { channel, opened } = dial(this.address.host, this.address.port, timeoutMs);
    this.messages = new TerminatedMessages(channel, this.terminator);
    this.watch(this.messages);
    await opened;
  }

  close(): void {
    this.messages.channel.close();
  }

  private watch(messages: TerminatedMessages): void {
    void messages.channel.closed.then((reason) => {
      if (messages === this.messages) this.ending.resolve(reason);
    });
  }
}
