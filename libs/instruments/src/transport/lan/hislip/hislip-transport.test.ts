import { expect, test } from 'vitest';
import { listenForTest, openForTest } from '../../../../test/lan-rig.js';
import { ask, BRIEF_MS, failureOf, PATIENT_MS } from '../../../../test/transport-contract.js';
import { encodeFrame, encodeSize, FrameDecoder, TYPE, type Frame } from './frame.js';

const data = (type: number, parameter: number, text: string) =>
  encodeFrame(type, { parameter, payload: [Buffer.from(text)] });

/** An instrument that answers each DataEnd with the given frames, and never acknowledges a clear. */
async function openWith(reply: (id: number) => Buffer[][], { overlapped = 0, maxFrameBytes = 1024 } = {}) {
  const received: Frame[] = [];
  const responses: Record<number, (id: number) => Buffer[]> = {
    [TYPE.initialize]: () => encodeFrame(TYPE.initializeResponse, { control: overlapped }),
    [TYPE.asyncInitialize]: () => encodeFrame(TYPE.asyncInitializeResponse),
    [TYPE.asyncMaximumMessageSize]: () =>
      encodeFrame(TYPE.asyncMaximumMessageSizeResponse, { payload: encodeSize(maxFrameBytes) }),
    [TYPE.dataEnd]: (id) => reply(id).flat(),
  };
  const port = await listenForTest(async (channel) => {
    const frames = new FrameDecoder();
    for (;;) {
      const frame = await channel.receive((bytes) => frames.next(bytes), Infinity);
      received.push(frame);
      const response = responses[frame.type]?.(frame.parameter);
      if (response) await channel.send(response, PATIENT_MS);
    }
  });
  return { received, transport: await openForTest(`TCPIP::127.0.0.1::hislip0,${port}`) };
}

test('takes only the reply that carries the id of its last message', async () => {
  const { transport } = await openWith((id) => [
    data(TYPE.data, 0xffff_ffff, 'old '),
    data(TYPE.dataEnd, id - 2, 'reply\n'),
    data(TYPE.data, 0xffff_ffff, 'interrupted '),
    encodeFrame(TYPE.interrupted, { parameter: id }),
    data(TYPE.data, 0xffff_ffff, 'new '),
    data(TYPE.dataEnd, id, 'reply\n'),
  ]);
  expect(await ask(transport, 'A?')).toBe('new reply');
});

test('takes the ids of an overlapped instrument as its own numbering', async () => {
  const { transport } = await openWith(() => [data(TYPE.dataEnd, 40, '1\n')], { overlapped: 1 });
  expect(await ask(transport, 'A?')).toBe('1');
});

test("trusts a block's length over an END on every packet", async () => {
  const { transport } = await openWith((id) => [
    data(TYPE.dataEnd, id, '#14a\n'),
    data(TYPE.dataEnd, id, 'b\n'),
  ]);
  expect(await ask(transport, 'A?')).toBe('#14a\nb\n');
});

test("keeps to the instrument's message size, header included", async () => {
  const { transport, received } = await openWith((id) => [data(TYPE.dataEnd, id, '1')], {
    maxFrameBytes: 20,
  });
  expect(await ask(transport, '*OPC?')).toBe('1');
  expect(
    received.slice(-2).map(({ type, parameter, payload }) => [type, parameter, payload.join('')]),
  ).toEqual([
    [TYPE.data, 0xffff_ff00, '*OPC'],
    [TYPE.dataEnd, 0xffff_ff02, '?\n'],
  ]);
});

test('is lost when a clear is not acknowledged', async () => {
  const { transport } = await openWith(() => []);
  expect(await failureOf(transport.clear(BRIEF_MS))).toMatch(/^lost: A device clear failed/);
  expect(await transport.closed).toMatch(/device clear failed/);
});
