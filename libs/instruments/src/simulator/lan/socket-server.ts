import { TerminatorFramer } from '../../transport/framing/terminator-framer.js';
import type { Responder } from '../responder.js';
import type { Conversation } from './listen.js';

export function socketServer(responder: Responder, terminator: string): Conversation {
  return async (channel) => {
    const framer = new TerminatorFramer(terminator);
    for (;;) {
      const message = await channel.receive((bytes) => framer.next(bytes), Infinity);
      const reply = await responder.respond(message.toString('latin1'));
      if (reply) await channel.send([reply, Buffer.from(terminator, 'latin1')], Infinity);
    }
  };
}
