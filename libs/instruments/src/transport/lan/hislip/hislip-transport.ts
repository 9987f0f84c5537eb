import { messageOf } from '#contracts/errors';
import { EndSignalFramer } from '../../framing/end-signal-framer.js';
import { ByteQueue } from '../../stream/byte-queue.js';
import { TransportError, type Transport, type TransportOptions } from '../../transport.js';
import { dial } from '../dial.js';
import type { HislipAddress } from '../lan-address.js';
import { ClientChannel } from './client-channel.js';
import {
  DEFAULT_MAX_FRAME_BYTES,
  encodeMessage,
  encodeSize,
  sizeIn,
  TYPE,
  VENDOR,
  VERSION,
  type Frame,
} from './frame.js';

const FIRST_MESSAGE_ID = 0xffff_ff00;
const UNKNOWN_MESSAGE_ID = 0xffff_ffff;
const OVERLAPPED = 1;

interface Session {
  sync: ClientChannel;
  async: ClientChannel;
  maxFrameBytes: number;
  isOverlapped: boolean;
}

export async function openHislip(
  address: HislipAddress,
  { terminator, timeoutMs }: TransportOptions,
): Promise<Transport> {
  const opened: ClientChannel[] = [];
  const connect = async () => {
    const attempt = dial(address.host, address.port, timeoutMs);
    await attempt.opened;
    const connection = new ClientChannel(attempt.channel);
    opened.push(connection);
    return connection;
  };
  try {
    return new HislipTransport(await startSession(connect, address.device, timeoutMs), terminator);
  } catch (error) {
    for (const { channel } of opened) channel.close();
    throw new TransportError(
      'lost',
      `No HiSLIP session with ${address.device} was made. ${messageOf(error)}`,
    );
  }
}

async function startSession(
  connect: () => Promise<ClientChannel>,
  device: string,
  timeoutMs: number,
): Promise<Session> {
  const sync = await connect();
  const hello = {
    type: TYPE.initialize,
    parameter: VERSION | VENDOR,
    payload: [Buffer.from(device, 'latin1')],
  };
  const welcome = await sync.request(hello, TYPE.initializeResponse, timeoutMs);
  const async = await connect();
  const join = { type: TYPE.asyncInitialize, parameter: welcome.parameter & 0xffff };
  await async.request(join, TYPE.asyncInitializeResponse, timeoutMs);
  const ownSize = { type: TYPE.asyncMaximumMessageSize, payload: encodeSize(DEFAULT_MAX_FRAME_BYTES) };
  const size = await async.request(ownSize, TYPE.asyncMaximumMessageSizeResponse, timeoutMs);
  return { sync, async, maxFrameBytes: sizeIn(size), isOverlapped: (welcome.control & OVERLAPPED) !== 0 };
}

class HislipTransport implements Transport {
  readonly closed: Promise<string>;
  private readonly framer: EndSignalFramer;
  private lastId = FIRST_MESSAGE_ID - 2;
  /** The next frame says so, or the instrument would report its query as interrupted. */
  private hasReadReply = false;

  constructor(
    private readonly session: Session,
    private readonly terminator: string,
  ) {
    this.framer = new EndSignalFramer(terminator);
    this.closed = Promise.race([session.sync.channel.closed, session.async.channel.closed]);
    void this.closed.then((reason) => this.end(reason));
  }

  async write(message: string, timeoutMs: number): Promise<void> {
    const { sync, async, maxFrameBytes } = this.session;
    sync.discard();
    async.discard();
    this.framer.discard();
    const bytes = new ByteQueue([Buffer.from(message + this.terminator, 'latin1')]);
    await sync.channel.send(
      encodeMessage(bytes, maxFrameBytes, () => this.nextFields()),
      timeoutMs,
    );
  }

  read(timeoutMs: number): Promise<Buffer> {
    return this.session.sync.receive((frame) => this.addFrame(frame), timeoutMs);
  }

  async clear(timeoutMs: number): Promise<void> {
    const { sync, async } = this.session;
    try {
      const offer = await async.request(
        { type: TYPE.asyncDeviceClear },
        TYPE.asyncDeviceClearAcknowledge,
        timeoutMs,
      );
      const complete = { type: TYPE.deviceClearComplete, control: offer.control & OVERLAPPED };
      const agreed = await sync.request(complete, TYPE.deviceClearAcknowledge, timeoutMs);
      this.session.isOverlapped = (agreed.control & OVERLAPPED) !== 0;
    } catch (error) {
      // Acknowledgements carry no id, so a late one would pass for that of the next clear.
      throw this.end(`A device clear failed. ${messageOf(error)}`);
    }
    this.framer.discard();
    this.lastId = FIRST_MESSAGE_ID - 2;
    this.hasReadReply = false;
  }

  close(): void {
    this.end();
  }

  private end(reason?: string): TransportError {
    this.session.async.channel.close(reason);
    return this.session.sync.channel.close(reason);
  }

  private nextFields(): Partial<Frame> {
    const control = Number(this.hasReadReply);
    this.hasReadReply = false;
    this.lastId = (this.lastId + 2) >>> 0;
    return { control, parameter: this.lastId };
  }

  private addFrame({ type, parameter, payload }: Frame): Buffer | undefined {
    if (type === TYPE.interrupted) this.framer.discard();
    if (type !== TYPE.data && type !== TYPE.dataEnd) return undefined;
    // In overlapped mode the instrument numbers its replies itself, and only a clear keeps late ones away.
    if (!this.session.isOverlapped && parameter !== this.lastId && parameter !== UNKNOWN_MESSAGE_ID) {
      this.framer.discard();
      return undefined;
    }
    this.framer.add(payload);
    if (type === TYPE.data) return undefined;
    this.hasReadReply = true;
    return this.framer.isInBlock ? undefined : this.framer.finish();
  }
}
