import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { lanRig, openForTest, serveForTest } from '../../../test/lan-rig.js';
import { IDENTITY, patternOf, ScriptedInstrument } from '../../../test/scripted-instrument.js';
import type { Packet } from '../../../test/tee.js';
import { ask, PATIENT_MS } from '../../../test/transport-contract.js';

const run = async (program: string, ...args: string[]) => (await promisify(execFile)(program, args)).stdout;

const cannotOpenPort111 = process.getuid?.() !== 0;
/** Port 111 is fixed, so test runs that overlap each take a loopback address of their own. */
const OWN_HOST = `127.${1 + (process.pid >> 16)}.${(process.pid >> 8) & 255}.${process.pid & 255}`;
const serveMapped = (instrument = new ScriptedInstrument()) =>
  serveForTest(instrument, 'vxi11', { host: OWN_HOST, portmapperPort: 111 });

const pyvisa = async (address: string) =>
  JSON.parse(
    await run('/usr/bin/python3', join(import.meta.dirname, '../../../test/pyvisa-client.py'), address),
  );
const PYVISA_READS = { block: patternOf(3000).toString('hex'), echo: 'x'.repeat(2500), identity: IDENTITY };

test('pyvisa-py reads text and a block from the raw socket', async () => {
  const { address } = await serveForTest(new ScriptedInstrument(), 'socket');
  expect(await pyvisa(address)).toEqual(PYVISA_READS);
});

test.skipIf(cannotOpenPort111)('pyvisa-py reads, times out and clears over VXI-11 (needs root)', async () => {
  const instrument = new ScriptedInstrument();
  const { address } = await serveMapped(instrument);
  expect(await pyvisa(address)).toEqual({ ...PYVISA_READS, silence: 'VI_ERROR_TMO' });
  expect(instrument.clears).toBe(1);
});

test('lxi-tools queries the raw socket', async () => {
  const { port } = await serveForTest(new ScriptedInstrument(), 'socket');
  const reply = await run('lxi', 'scpi', '--raw', '-a', '127.0.0.1', '-p', String(port), '-t', '20', '*IDN?');
  expect(reply.trim()).toBe(IDENTITY);
});

test.skipIf(cannotOpenPort111)('lxi-tools and our client use the same portmapper (needs root)', async () => {
  const { address } = await serveMapped();
  expect(address).toBe(`TCPIP0::${OWN_HOST}::inst0::INSTR`);
  expect((await run('lxi', 'scpi', '-a', OWN_HOST, '-t', '20', '*IDN?')).trim()).toBe(IDENTITY);
  expect(await ask(await openForTest(address), '*IDN?')).toBe(IDENTITY);
});

/** Has tshark decode recorded traffic. Returns a line of the fields that are present for each packet. */
async function dissect(packets: Packet[], protocol: string, fields: string[]) {
  const folder = await mkdtemp(join(tmpdir(), 'benchgate-capture-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [dump, capture] = [join(folder, 'dump.txt'), join(folder, 'capture.pcapng')];
  const lineOf = ({ from, bytes }: Packet) =>
    `${from === 'client' ? 'I' : 'O'} 000000 ${bytes.toString('hex').replace(/../g, '$& ')}\n`;
  await writeFile(dump, packets.map(lineOf).join(''));
  await run('text2pcap', '-D', '-T', '50000,4880', dump, capture);
  const columns = [...fields, '_ws.malformed'].flatMap((field) => ['-e', field]);
  const table = await run(
    'tshark',
    '-n',
    '-r',
    capture,
    '-d',
    `tcp.port==4880,${protocol}`,
    '-T',
    'fields',
    ...columns,
  );
  return table
    .trim()
    .split('\n')
    .map((line) => line.split('\t').filter(Boolean).join(' '));
}

test('tshark decodes a HiSLIP session', async () => {
  const { transport, packets } = await lanRig('hislip', new ScriptedInstrument());
  await ask(transport, 'ECHO? a');
  await ask(transport, 'ECHO? b');
  await transport.clear(PATIENT_MS);
  await ask(transport, 'ECHO? c');
  const fields = [
    'messagetype',
    'msgpara.clientproto',
    'msgpara.servproto',
    'msgpara.sessionid',
    'controlcode.rmt',
    'msgpara.messageid',
    'maxmsgsize',
    'data',
  ];
  const lines = await dissect(
    packets,
    'hislip',
    fields.map((field) => `hislip.${field}`),
  );
  expect(lines).toEqual([
    '0x00 0x0100 hislip0',
    '0x01 0x0100 0x0001',
    '0x11 0x0001',
    '0x12',
    '0x0f 1048576',
    '0x10 1048576',
    '0x07 0x00 0xffffff00 ECHO? a\\n',
    '0x07 0x00 0xffffff00 a\\n',
    '0x07 0x01 0xffffff02 ECHO? b\\n', // It says that the reply was read, and the id rises by two.
    '0x07 0x00 0xffffff02 b\\n',
    '0x13',
    '0x17',
    '0x08',
    '0x09',
    '0x07 0x00 0xffffff00 ECHO? c\\n', // After a clear the ids start again.
    '0x07 0x00 0xffffff00 c\\n',
  ]);
});

test('tshark decodes the calls of our VXI-11 client', async () => {
  const { transport, packets } = await lanRig('vxi11', new ScriptedInstrument());
  await ask(transport, 'ECHO? a');
  await transport.clear(PATIENT_MS);
  const fields = ['procedure_v1', 'device', 'lid', 'flags.end', 'reason.end', 'error'];
  const lines = await dissect(
    packets,
    'rpc',
    fields.map((field) => `vxi11_core.${field}`),
  );
  expect(lines).toEqual([
    '10 inst0', // create_link
    '10 1 0',
    '11 1 1', // device_write, with END
    '11 0',
    '12 1 0', // device_read
    '12 1 0',
    '15 1 0', // device_clear
    '15 0',
  ]);
});
