import {
  DEFAULT_MAX_FRAME_BYTES,
  encodeFrame,
  encodeMessage,
  encodeSize,
  sizeIn,
  TYPE,
  type Frame,
} from '../../transport/lan/hislip/frame.js';
import type { Channel } from '../../transport/stream/channel.js';
import type { Responder } from '../responder.js';
import { InputQueue } from './input-queue.js';

const UNKNOWN_TYPE = encodeFrame(TYPE.error, {
  control: 1,
  payload: [Buffer.from('Unrecognized message type')],
});

/** The instrument's end of one session, in synchronized mode. A frame's handler returns the response, if any. */
export class HislipSession {
  private readonly input: InputQueue;
  private maxFrameBytes = DEFAULT_MAX_FRAME_BYTES;
  private isClearing = false;

  constructor(
    readonly sync: Channel,
    responder: Responder,
    terminator: string,
  ) {
    this.input = new InputQueue(responder, terminator, () => sync.close());
  }

  onSync({ type, parameter, payload }: Frame): Buffer[] | undefined {
    if (type === TYPE.deviceClearComplete) {
      this.isClearing = false;
      return encodeFrame(TYPE.deviceClearAcknowledge);
    }
    if (type !== TYPE.data && type !== TYPE.dataEnd) return UNKNOWN_TYPE;
    if (this.isClearing) return undefined;
    this.input.add(payload);
    if (type === TYPE.dataEnd) {
      this.input.end((reply) => {
        const frames = encodeMessage(reply, this.maxFrameBytes, () => ({ parameter }));
        // A client that has left needs no reply.
        this.sync.send(frames, Infinity).catch(() => undefined);
      });
    }
    return undefined;
  }

  onAsync(frame: Frame): Buffer[] {
    switch (frame.type) {
      case TYPE.asyncMaximumMessageSize:
        this.maxFrameBytes = sizeIn(frame);
        return encodeFrame(TYPE.asyncMaximumMessageSizeResponse, {
          payload: encodeSize(DEFAULT_MAX_FRAME_BYTES),
        });
      case TYPE.asyncDeviceClear:
        this.isClearing = true;
        this.input.clear();
        return encodeFrame(TYPE.asyncDeviceClearAcknowledge);
      default:
        return UNKNOWN_TYPE;
    }
  }
}
