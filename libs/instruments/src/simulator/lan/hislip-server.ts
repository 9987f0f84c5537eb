import {
  encodeFrame,
  FrameDecoder,
  TYPE,
  VENDOR,
  VERSION,
  type Frame,
} from '../../transport/lan/hislip/frame.js';
import type { Channel } from '../../transport/stream/channel.js';
import type { Responder } from '../responder.js';
import { HislipSession } from './hislip-session.js';
import type { Conversation } from './listen.js';

export const HISLIP_DEVICE = 'hislip0';

const BAD_START = encodeFrame(TYPE.fatalError, {
  control: 3,
  payload: [Buffer.from('No such device or session')],
});

/** A connection's first frame says whether it starts a session, or joins one as its asynchronous channel. */
export function hislipServer(responder: Responder, terminator: string): Conversation {
  const unjoined = new Map<number, HislipSession>();
  let lastId = 0;
  return async (channel) => {
    const frames = new FrameDecoder();
    const next = () => channel.receive((bytes) => frames.next(bytes), Infinity);
    const { type, parameter, payload } = await next();

    if (
      type === TYPE.initialize &&
      Buffer.concat(payload).toString('latin1').toLowerCase() === HISLIP_DEVICE
    ) {
      const id = (lastId = (lastId + 1) & 0xffff);
      const session = new HislipSession(channel, responder, terminator);
      unjoined.set(id, session);
      void channel.closed.then(() => unjoined.delete(id));
      await channel.send(encodeFrame(TYPE.initializeResponse, { parameter: VERSION | id }), Infinity);
      return answerFrames(channel, next, (frame) => session.onSync(frame));
    }

    const session = type === TYPE.asyncInitialize ? unjoined.get(parameter) : undefined;
    if (!session) return channel.send(BAD_START, Infinity);
    unjoined.delete(parameter);
    void session.sync.closed.then(() => channel.close());
    await channel.send(encodeFrame(TYPE.asyncInitializeResponse, { parameter: VENDOR }), Infinity);
    return answerFrames(channel, next, (frame) => session.onAsync(frame));
  };
}

async function answerFrames(
  channel: Channel,
  next: () => Promise<Frame>,
  handle: (frame: Frame) => Buffer[] | undefined,
) {
  for (;;) {
    const response = handle(await next());
    if (response) await channel.send(response, Infinity);
  }
}
