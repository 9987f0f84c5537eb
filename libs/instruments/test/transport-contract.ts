import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { TransportError, type Transport } from '../src/transport/transport.js';
import { blockOf, IDENTITY, patternOf, ScriptedInstrument } from './scripted-instrument.js';
import type { Tee } from './tee.js';

/** For whatever should succeed, however loaded the machine is. */
export const PATIENT_MS = 20_000;
/** For what can never succeed. */
export const BRIEF_MS = 20;

/** An open transport to an instrument, and what a test can do to the wire between them. */
export interface Rig {
  transport: Transport;
  faults: Tee['faults'];
  switchOff(): Promise<void>;
}

export async function ask(transport: Transport, message: string): Promise<string> {
  await transport.write(message, PATIENT_MS);
  return (await transport.read(PATIENT_MS)).toString('latin1');
}

export async function failureOf(work: Promise<unknown>): Promise<string> {
  const error = await work.then(
    () => undefined,
    (thrown: unknown) => thrown,
  );
  expect(error).toBeInstanceOf(TransportError);
  return `${(error as TransportError).reason}: ${(error as TransportError).message}`;
}

/** What every transport promises. A new one calls this with its own way to build a rig. */
export function transportContract(rig: (instrument: ScriptedInstrument, terminator: string) => Promise<Rig>) {
  async function start(terminator = '\n') {
    const instrument = new ScriptedInstrument();
    return { instrument, ...(await rig(instrument, terminator)) };
  }
  const askFor = (transport: Transport, reply: string) =>
    ask(transport, `HEX? ${Buffer.from(reply, 'latin1').toString('hex')}`);

  // github.com/pyvisa/pyvisa/issues/180
  test.each(['\n', '\r\n', '\r', '\r\n>'])('ends messages and replies with %j', async (terminator) => {
    const { transport, instrument } = await start(terminator);
    expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
    expect(await ask(transport, 'ECHO? 5 µA')).toBe('5 µA');
    expect(instrument.messages).toEqual(['*IDN?', 'ECHO? 5 µA']);
  });

  test('delivers each message once and in order', async () => {
    const { transport, instrument } = await start();
    // Enough for HiSLIP's message ids to wrap.
    const messages = Array.from({ length: 140 }, (_, index) => `VOLT ${index}`);
    for (const message of messages) await transport.write(message, PATIENT_MS);
    expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
    expect(instrument.messages).toEqual([...messages, '*IDN?']);
  });

  test('carries a message that is longer than a packet', async () => {
    const { transport } = await start();
    const text = '0123456789'.repeat(500);
    expect(await ask(transport, `ECHO? ${text}`)).toBe(text);
  });

  test.each([Infinity, 1])('frames text and blocks in packets of %d bytes', async (packetBytes) => {
    const { transport, faults } = await start();
    faults.packetBytes = packetBytes;
    for (const reply of [
      '#14a\nb\n', // github.com/pyvisa/pyvisa/issues/118
      '#10', // github.com/pyvisa/pyvisa/issues/580
      '#12\n\r',
      ':CURV #3003\n\r\n',
      'C1:WF DAT2,#9000000002\n\n',
      '#HFF',
      '',
      '-113,"Undefined header; #19"',
      'ACME,Model #15,0',
    ]) {
      expect(await askFor(transport, reply)).toBe(reply);
    }
    expect(await askFor(transport, '1.5\r')).toBe('1.5');
  });

  test('reads a block of 10 MB', async () => {
    const { transport } = await start();
    await transport.write('BLOCK? 10000000', PATIENT_MS);
    expect((await transport.read(PATIENT_MS)).equals(blockOf(patternOf(10_000_000)))).toBe(true);
    expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
  });

  test('refuses a block that declares more than the limit', async () => {
    const { transport } = await start();
    expect(await failureOf(askFor(transport, '#9999999999'))).toMatch(/^lost: .*longer than the limit/);
    expect(await transport.closed).toMatch(/longer than the limit/);
  });

  // github.com/pyvisa/pyvisa-py/issues/376
  test.each(['before', 'after'])('drops a reply that comes %s the clear', async (when) => {
    const { transport, instrument } = await start();
    await transport.write('HELD?', PATIENT_MS);
    await instrument.received('HELD?');
    expect(await failureOf(transport.read(BRIEF_MS))).toMatch(/^timeout/);
    if (when === 'before') instrument.release();
    await transport.clear(PATIENT_MS);
    await transport.write('ECHO? next', PATIENT_MS);
    instrument.release();
    expect(String(await transport.read(PATIENT_MS))).toBe('next');
    expect(instrument.messages).toEqual(['HELD?', 'ECHO? next']);
    expect(await Promise.race([transport.closed, sleep(1, 'open')])).toBe('open');
  });

  test('recovers from a block that stops short', async () => {
    const { transport, instrument } = await start();
    await transport.write(`HEX? ${Buffer.from('#220abc').toString('hex')}`, PATIENT_MS);
    await instrument.received('HEX? 23323230616263');
    expect(await failureOf(transport.read(BRIEF_MS))).toMatch(/^timeout/);
    await transport.clear(PATIENT_MS);
    expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
  });

  test('notices a disconnect while idle', async () => {
    const { transport, switchOff } = await start();
    await switchOff();
    expect(await transport.closed).toMatch(/connection/);
    expect(await failureOf(transport.write('*RST', PATIENT_MS))).toMatch(/^lost/);
    expect(await failureOf(transport.clear(PATIENT_MS))).toMatch(/^lost/);
  });

  test('gives no part of a reply that is cut off', async () => {
    const { transport, faults, instrument } = await start();
    faults.cutAfterBytes = 500;
    expect(await failureOf(ask(transport, 'BLOCK? 1000'))).toMatch(/^lost/);
    await transport.closed;
    expect(instrument.messages).toEqual(['BLOCK? 1000']);
  });

  test('is lost when the instrument hangs up on a message', async () => {
    const { transport } = await start();
    expect(await failureOf(ask(transport, 'CUT'))).toMatch(/^lost/);
  });

  test.each(['read', 'clear'] as const)('ends a %s at once when closed', async (operation) => {
    const { transport } = await start();
    const failure = failureOf(transport[operation](10 * PATIENT_MS));
    transport.close();
    expect(await failure).toMatch(/^lost/);
    expect(await transport.closed).toBe('The connection was closed.');
    expect(await failureOf(transport.read(PATIENT_MS))).toMatch(/^lost/);
  });
}
