import { describe, expect, test } from 'vitest';
import { lanRig, listenForTest, openForTest, serveForTest } from '../../../test/lan-rig.js';
import { IDENTITY, ScriptedInstrument } from '../../../test/scripted-instrument.js';
import { ask, BRIEF_MS, failureOf, PATIENT_MS, transportContract } from '../../../test/transport-contract.js';
import { PROTOCOLS } from '../../simulator/responder.js';
import { parseAddress } from '../address.js';
import { openTransport } from '../open-transport.js';

describe.each(PROTOCOLS)('%s', (protocol) => {
  transportContract((instrument, terminator) => lanRig(protocol, instrument, terminator));

  test('says that nothing listens', async () => {
    const served = await serveForTest(new ScriptedInstrument(), protocol, { host: '127.0.0.2' });
    await served.close();
    expect(await failureOf(openForTest(served.address))).toMatch(/^lost: .*ECONNREFUSED/);
  });
});

test('a raw socket refuses an indefinite block', async () => {
  const { transport } = await lanRig('socket', new ScriptedInstrument());
  expect(await failureOf(ask(transport, 'HEX? 2330610a62'))).toMatch(/^lost: .*indefinite-length block/);
});

describe.each([
  ['vxi11', 'inst7', /error 3 \(device not accessible\)/],
  ['hislip', 'hislip7', /No such device/],
] as const)('%s, with its END signal and device clear,', (protocol, device, refusal) => {
  test('reads several lines, and an indefinite block', async () => {
    const { transport } = await lanRig(protocol, new ScriptedInstrument());
    expect(await ask(transport, 'ECHO? a\nb')).toBe('a\nb');
    expect(await ask(transport, 'HEX? 2330610a0d')).toBe('#0a\n\r');
  });

  test('drops an unread reply without a clear', async () => {
    const instrument = new ScriptedInstrument();
    const { transport, faults } = await lanRig(protocol, instrument);
    faults.packetBytes = 1;
    await transport.write('BLOCK? 200', PATIENT_MS);
    await instrument.received('BLOCK? 200');
    expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
  });

  test('clears an instrument that hangs, and with it what was waiting', async () => {
    const instrument = new ScriptedInstrument();
    const { transport } = await lanRig(protocol, instrument);
    await transport.write('HELD?', PATIENT_MS);
    await instrument.received('HELD?');
    await transport.write('OUTP ON', PATIENT_MS);
    await transport.clear(PATIENT_MS);
    expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
    instrument.release();
    expect(await ask(transport, 'ECHO? 1')).toBe('1');
    expect(instrument).toMatchObject({ clears: 1, messages: ['HELD?', '*IDN?', 'ECHO? 1'] });
  });

  test('names a device that is not there', async () => {
    const { port } = await serveForTest(new ScriptedInstrument(), protocol);
    expect(await failureOf(openForTest(`TCPIP::127.0.0.1,${port}::${device}`))).toMatch(refusal);
  });

  test('says when the port speaks something else', async () => {
    const port = await listenForTest(async (channel) => {
      await channel.send([Buffer.from('Welcome to the telnet console\r\n')], PATIENT_MS);
      await channel.closed;
    });
    expect(await failureOf(openForTest(`TCPIP::127.0.0.1,${port}::${device}`))).toMatch(/does not speak/);
  });

  test('gives up on a port that stays silent, and hangs up', async () => {
    const hungUp = Promise.withResolvers();
    const port = await listenForTest((channel) => channel.closed.then(hungUp.resolve));
    const address = parseAddress(`TCPIP::127.0.0.1,${port}::${device}`);
    expect(await failureOf(openTransport(address, { terminator: '\n', timeoutMs: BRIEF_MS }))).toMatch(
      /^lost/,
    );
    await hungUp.promise;
  });
});
