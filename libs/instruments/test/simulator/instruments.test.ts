import { expect, test } from 'vitest';
import {
  SimulatedBoard,
  type SimulatedInstrument,
  simulateInstrument,
} from '../../src/simulator/simulated-instruments.js';
import { simulateRampingSupply } from './ramping-supply.js';

const ask = async (to: SimulatedInstrument, message: string) =>
  (await to.respond(message))?.toString('latin1');
const read = async (to: SimulatedInstrument, message: string) => parseFloat(String(await ask(to, message)));

async function poweredBench() {
  const board = new SimulatedBoard();
  const make = (key: string) => simulateInstrument(key, { board });
  const psu = make('keysight_e36103b');
  await ask(psu, 'APPL 5,0.5;:OUTP ON');
  return { board, psu, dmm: make('keysight_34461a'), scope: make('keysight_dsos054a') };
}

test.each(['volt 2', ':SOUR1:VOLTAGE:LEV:AMPL 2', 'SOUR:CURR MAX;*WAI;VOLT 2e0', 'VOLT 2000 mV'])(
  'accepts %s',
  async (message) => {
    const { psu } = await poweredBench();
    expect(await read(psu, `${message};:VOLT?`)).toBe(2);
  },
);

test.each([
  ['VOLTA?', -113],
  ['SOUR:CURR 1;OUTP OFF', -113],
  ['SOUR2:VOLT 1', -114],
  ['VOLT', -109],
  ['VOLT 1,2', -108],
  ['VOLT high', -104],
  ['VOLT 2 A', -131],
  ['VOLT 21', -222],
  ['APPL 1,9', -222],
  ['OUTP True', -224],
])('refuses %s with %i and no reply', async (message, code) => {
  const { psu } = await poweredBench();
  expect(await ask(psu, message)).toBeUndefined();
  expect(await read(psu, 'SYST:ERR?')).toBe(code);
  expect(psu.settings).toMatchObject({ voltage: 5, output: true });
});

test('bounds the error queue, and keeps it and saved states over a reset', async () => {
  const { psu } = await poweredBench();
  await ask(psu, `*CLS;*SAV 1;${'VOLT 99;'.repeat(30)}*RST`);
  expect(psu.outputOn).toBe(false);
  expect(await ask(psu, ':SYST:ERR?;'.repeat(21))).toMatch(/-350,"Queue overflow";\+0,"No error"$/);
  expect(await ask(psu, '*ESR?;*ESR?;*RCL 1;OUTP?')).toBe('16;0;1');
});

test.each([
  ['none', 5, 0.1, 3.3],
  ['low_rail', 5, 0.1, 2.9],
  ['short', 0.05, 0.5, 0],
] as const)(
  'the board with fault %s takes %f V and %f A, and makes %f V',
  async (fault, volts, amps, rail) => {
    const { psu, dmm } = await poweredBench();
    await ask(dmm, `SIM:FAUL:BOAR ${fault}`);
    expect(await read(psu, 'MEAS:VOLT?')).toBeCloseTo(volts);
    expect(await read(psu, 'MEAS:CURR?')).toBeCloseTo(amps);
    expect(await read(dmm, 'MEAS:VOLT:DC?')).toBeCloseTo(rail);
  },
);

test('a short or an injected trip latches the output off', async () => {
  const { psu, board } = await poweredBench();
  await ask(psu, 'CURR:PROT:STAT ON');
  board.fault = 'short';
  expect(await ask(psu, 'OUTP ON;OUTP?;CURR:PROT:TRIP?')).toBe('0;1');
  board.fault = 'none';
  expect(await ask(psu, 'OUTP:PROT:CLE;:OUTP ON;OUTP?')).toBe('1');
  psu.inject({ kind: 'trip' });
  expect(board.railVolts).toBe(0);
});

test('the scope shows the rail in ten million points', async () => {
  const { scope } = await poweredBench();
  const step = Number((await ask(scope, 'ACQ:POIN MAX;:WAV:PRE?'))?.split(',')[7]);
  const block = (await scope.respond('WAV:DATA?')) as Buffer;
  expect([block.toString('latin1', 0, 10), block.length]).toEqual(['#810000000', 10_000_010]);
  expect(block.readInt8(block.length - 1) * step).toBeCloseTo(3.3, 1);
});

test('the 2400 reads only with its output on, which a measurement brings about', async () => {
  const smu = simulateInstrument('keithley_2400');
  expect(await ask(smu, 'SOUR:VOLT 5;:SENS:CURR:PROT 0.002;:READ?')).toBeUndefined();
  expect(await read(smu, 'SYST:ERR?')).toBe(803);
  const fields = String(await ask(smu, 'MEAS:VOLT?'))
    .split(',')
    .map(Number);
  expect(fields).toEqual([expect.closeTo(2), expect.closeTo(0.002, 6), 9.91e37, expect.any(Number), 8]);
  expect(smu.outputOn).toBe(true);
});

test.each([
  ['timeout', undefined],
  ['empty', ''],
  ['garble', expect.stringMatching(/^~/)],
  ['overload', '+9.90000000E+37'],
] as const)('%s strikes matching messages, as often as asked', async (kind, reply) => {
  const { psu } = await poweredBench();
  psu.inject({ kind, count: 2, matching: 'curr' });
  expect(await read(psu, 'MEAS:VOLT?')).toBeCloseTo(5);
  expect([await ask(psu, 'MEAS:CURR?'), await ask(psu, 'MEAS:CURR?')]).toEqual([reply, reply]);
  expect(await read(psu, 'MEAS:CURR?')).toBeCloseTo(0.1);
});

test('a refused write changes nothing, and one that is cut off has happened', async () => {
  const { psu } = await poweredBench();
  psu.inject({ kind: 'error' });
  expect(await ask(psu, 'VOLT 1;VOLT?;SYST:ERR?')).toMatch(/^\+5.*-200/);
  await ask(psu, 'SIM:FAUL:DISC');
  expect(await read(psu, 'SYST:ERR?')).toBe(0);
  await expect(psu.respond('VOLT 2')).rejects.toThrow('cut');
  expect([psu.settings.voltage, psu.received.at(-1)]).toEqual([2, 'VOLT 2']);
});

test('a late reply arrives, unless a device clear drops it', async () => {
  const { psu } = await poweredBench();
  psu.inject({ kind: 'latency', ms: 20, count: 2 });
  expect(await ask(psu, '*OPC?')).toBe('1');
  const late = ask(psu, '*OPC?');
  psu.clear();
  expect(await late).toBeUndefined();
});

test('the ramping supply reaches its target by itself', async () => {
  const supply = simulateRampingSupply();
  expect(await ask(supply, 'RAMP:RATE 0.001;TARG 2;STAT ON;STAT?;RATE 100')).toBe('RAMPING');
  await expect.poll(() => ask(supply, 'RAMP:STAT?;:VOLT?')).toBe('IDLE;+2.00000000E+00');
});
