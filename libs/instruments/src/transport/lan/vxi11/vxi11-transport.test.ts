import { expect, test } from 'vitest';
import { lanRig, listenForTest, openForTest } from '../../../../test/lan-rig.js';
import { blockOf, IDENTITY, patternOf, ScriptedInstrument } from '../../../../test/scripted-instrument.js';
import { ask, BRIEF_MS, failureOf, PATIENT_MS } from '../../../../test/transport-contract.js';
import { portmapperServer } from '../../../simulator/lan/portmapper-server.js';
import { answerCalls, type Procedures } from '../../../simulator/lan/rpc-server.js';
import { ByteQueue } from '../../stream/byte-queue.js';
import { findCorePort } from './find-core-port.js';
import { CORE, PROCEDURE, REASON } from './protocol.js';
import { RecordDecoder } from './rpc-record.js';
import { readData, readWord } from './xdr.js';

async function openWith(procedures: Procedures) {
  const all = { [PROCEDURE.createLink]: () => [0, 7, 0, 1024], ...procedures };
  return openForTest(`TCPIP::127.0.0.1,${await listenForTest((channel) => answerCalls(channel, CORE, all))}`);
}

// github.com/pyvisa/pyvisa-py/issues/320
test('drops the RPC reply to a read that it gave up on', async () => {
  const { transport, faults } = await lanRig('vxi11', new ScriptedInstrument());
  await transport.write('*IDN?', PATIENT_MS);
  const gate = Promise.withResolvers<undefined>();
  faults.gate = () => gate.promise;
  expect(await failureOf(transport.read(BRIEF_MS))).toMatch(/^timeout/);
  const next = ask(transport, 'ECHO? next');
  gate.resolve(undefined);
  expect(await next).toBe('next');
  expect(await ask(transport, '*IDN?')).toBe(IDENTITY);
});

// github.com/python-ivi/python-usbtmc/pull/18
test("trusts a block's length over an END on every packet", async () => {
  const block = blockOf(patternOf(1200));
  const output = new ByteQueue([block]);
  const transport = await openWith({ [PROCEDURE.read]: () => [0, REASON.end, output.take(500)] });
  expect(await transport.read(PATIENT_MS)).toEqual(block);
});

test('goes on after the bytes that a write took, and sends none twice', async () => {
  let taken = '';
  const transport = await openWith({
    [PROCEDURE.write]: (args) => {
      args.read(16);
      const piece = Buffer.concat(readData(args)).subarray(0, 4);
      taken += String(piece);
      return [0, piece.length];
    },
  });
  await transport.write('VOLT 12.5', PATIENT_MS);
  expect(taken).toBe('VOLT 12.5\n');
});

test('times out on reads that stay empty', async () => {
  const transport = await openWith({ [PROCEDURE.read]: () => [0, 0, []] });
  expect(await failureOf(transport.read(BRIEF_MS))).toMatch(/^timeout/);
});

test('says that another client holds the lock', async () => {
  const transport = await openWith({ [PROCEDURE.write]: () => [11, 0] });
  expect(await failureOf(transport.write('*RST', PATIENT_MS))).toMatch(/^lost: .*locked by another client/);
});

test('gives its link back when closed', async () => {
  const destroyed = Promise.withResolvers<number>();
  const transport = await openWith({
    [PROCEDURE.destroyLink]: (args) => {
      destroyed.resolve(readWord(args));
      return [0];
    },
  });
  transport.close();
  expect(await destroyed.promise).toBe(7);
});

test('joins the fragments of a record', () => {
  const wire = new ByteQueue([Buffer.from('00000002aabb' + '00000000' + '80000001cc', 'hex')]);
  expect(new RecordDecoder().next(wire)?.read(3).toString('hex')).toBe('aabbcc');
});

test('asks a portmapper for the core port', async () => {
  const find = async (port: number) =>
    findCorePort('127.0.0.1', await listenForTest(portmapperServer(port)), PATIENT_MS);
  expect(await find(618)).toBe(618);
  expect(await failureOf(find(0))).toMatch(/^lost: .*no such service/);
});
