import { messageOf } from '#contracts/errors';
import { TransportError } from '../../transport.js';
import { dial } from '../dial.js';
import { CORE, PORTMAPPER } from './protocol.js';
import { RpcClient } from './rpc-client.js';
import { readWord } from './xdr.js';

/** Asks the host's portmapper where VXI-11 listens. */
export async function findCorePort(host: string, portmapperPort: number, timeoutMs: number): Promise<number> {
  const { channel, opened } = dial(host, portmapperPort, timeoutMs);
  try {
    await opened;
    const mapping = [CORE.number, CORE.version, PORTMAPPER.tcp, 0];
    const port = await new RpcClient(channel, PORTMAPPER).call(
      PORTMAPPER.getPort,
      mapping,
      timeoutMs,
      readWord,
    );
    if (port === 0 || port > 65535) throw new Error('It knows of no such service.');
    return port;
  } catch (error) {
    throw new TransportError('lost', `The portmapper of ${host} gave no VXI-11 port. ${messageOf(error)}`);
  } finally {
    channel.close();
  }
}
