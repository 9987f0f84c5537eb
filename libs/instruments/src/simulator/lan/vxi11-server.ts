import { CORE, DEVICE_ERROR, PROCEDURE } from '../../transport/lan/vxi11/protocol.js';
import { readData, readWord } from '../../transport/lan/vxi11/xdr.js';
import type { Responder } from '../responder.js';
import { InputQueue } from './input-queue.js';
import type { Conversation } from './listen.js';
import { answerCalls } from './rpc-server.js';
import { Vxi11Link } from './vxi11-link.js';

export const VXI11_DEVICE = 'inst0';

/** With any more, pyvisa-py 0.5 sends a long message without its END. */
const MAX_WRITE_BYTES = 1024;
const MAX_LINKS = 64;
const NO_ABORT_PORT = 0;
const NO_LINK = DEVICE_ERROR['invalid link'];

/** The core channel. Links belong to their connection, and end with it. */
export function vxi11Server(responder: Responder, terminator: string): Conversation {
  return (channel) => {
    const links = new Map<number, Vxi11Link>();
    let lastId = 0;
    void channel.closed.then(() => links.forEach((link) => link.abandon()));
    return answerCalls(channel, CORE, {
      [PROCEDURE.createLink]: (args) => {
        args.read(12); // The client's id and what it wants of the lock, which is not simulated.
        const device = Buffer.concat(readData(args)).toString('latin1').toLowerCase();
        if (device !== VXI11_DEVICE) return [DEVICE_ERROR['device not accessible'], 0, 0, 0];
        if (links.size >= MAX_LINKS) return [DEVICE_ERROR['out of resources'], 0, 0, 0];
        links.set(++lastId, new Vxi11Link(new InputQueue(responder, terminator, () => channel.close())));
        return [DEVICE_ERROR.none, lastId, NO_ABORT_PORT, MAX_WRITE_BYTES];
      },
      [PROCEDURE.write]: (args) => links.get(readWord(args))?.write(args) ?? [NO_LINK, 0],
      [PROCEDURE.read]: (args) => links.get(readWord(args))?.read(args) ?? [NO_LINK, 0, []],
      [PROCEDURE.clear]: (args) => links.get(readWord(args))?.clear() ?? [NO_LINK],
      [PROCEDURE.destroyLink]: (args) => [links.delete(readWord(args)) ? DEVICE_ERROR.none : NO_LINK],
    });
  };
}
