import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export interface Packet {
  connection: number;
  from: 'client' | 'instrument';
  bytes: Buffer;
}

export type Tee = Awaited<ReturnType<typeof startTee>>;

/** A loopback relay that records both directions, and can split, hold or cut what the instrument sends. */
export async function startTee(targetPort: number) {
  const sockets: Socket[] = [];
  const faults = { packetBytes: Infinity, cutAfterBytes: Infinity, gate: async () => {} };
  const packets: Packet[] = [];

  async function relayReplies(instrument: Socket, client: Socket, connection: number) {
    for await (const bytes of instrument as AsyncIterable<Buffer>) {
      packets.push({ connection, from: 'instrument', bytes });
      for (let at = 0; at < bytes.length;) {
        await faults.gate();
        const piece = bytes.subarray(at, at + Math.min(faults.packetBytes, faults.cutAfterBytes));
        client.write(piece);
        at += piece.length;
        if ((faults.cutAfterBytes -= piece.length) === 0) return;
        await nextTurn();
      }
    }
  }

  const server = createServer({ noDelay: true }, (client) => {
    const connection = sockets.length / 2;
    const instrument = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    const hangUp = () => client.end();
    sockets.push(client, instrument);
    client.on('data', (bytes: Buffer) => packets.push({ connection, from: 'client', bytes }));
    client.on('error', () => instrument.destroy()).pipe(instrument.on('error', hangUp));
    relayReplies(instrument, client, connection).then(hangUp, hangUp);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: (server.address() as AddressInfo).port, faults, packets };
}
