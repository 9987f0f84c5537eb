import { cpSync, existsSync, readFileSync } from 'node:fs';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Cancellation } from '#contracts/cancellation';
import { createAppDevice } from '#frontpanel/app-device';
import { validatorFor } from '#rules/schemas';
import { QUIET_HOST } from '../../../libs/frontpanel/test/quiet-host.js';
import { Scratch } from '../../../libs/frontpanel/test/scratch.js';
import { readBoardSetup } from './board-setup.ts';

const scratch = new Scratch();
afterAll(() => scratch.remove());

async function start({ packagePath = import.meta.dirname, resuming = false, serial = 'SIM' } = {}) {
  const logFile = scratch.newPath();
  const board = { serial, simulated: serial === 'SIM', logFile };
  const device = await createAppDevice({ name: 'fftscope', packagePath, board, log: () => {} });
  onTestFinished(() => device.close());
  await device.start({ ...QUIET_HOST, isResuming: () => resuming });
  return {
    device,
    boardLog: () => (existsSync(logFile) ? readFileSync(logFile, 'utf8') : ''),
    call: async (tool: string, args = {}) =>
      JSON.parse(await device.call(tool, args, { cancellation: new Cancellation() })),
  };
}

const TONE = { vector_id: 7, bin: 511, amplitude_dbfs: -20, enabled: true };
const FRAME = { frame: 1, stale: false };

/** Tool, arguments, result, and whether it writes to the board. */
const TOUR: [string, object, unknown, boolean][] = [
  [
    'waveform_get_sample_rate',
    {},
    { sample_rate: 100_000, fft_length: 1024, bin_spacing_hz: 97.65625 },
    false,
  ],
  ['waveform_reset', {}, { applied: true, vectors: { length: 8 } }, true],
  ['waveform_set_vector', TONE, { amplitude_sum: 0.1 }, true],
  ['waveform_set_autoscale', { enabled: false }, { autoscale: false }, true],
  ['waveform_initialize', {}, { vectors: { 7: TONE } }, true],
  ['waveform_get_vectors', {}, { vectors: { 0: { enabled: false }, 7: TONE } }, false],
  ['waveform_get_amplitude_scale', {}, { autoscale: false, divisor: 1 }, false],
  ['digitizer_reset', {}, null, true],
  ['digitizer_set_channel_enabled', { channel: 2, enabled: false }, { enabled: false }, false],
  ['digitizer_get_channel_enabled', { channel: 2 }, { channel: 2, enabled: false }, false],
  ['digitizer_set_continuous', { enabled: false }, { enabled: false }, false],
  ['digitizer_capture_once', {}, { frame: 1 }, true],
  ['digitizer_read_samples', {}, { ...FRAME, adc_bits: 14 }, false],
  ['digitizer_get_sample_rate', {}, { sample_rate: 100_000 }, false],
  ['spectrum_set_mode', { mode: 'spectrogram' }, { mode: 'spectrogram' }, false],
  ['spectrum_get_mode', {}, { mode: 'spectrogram' }, false],
  ['spectrum_set_noise_floor', { floor_dbfs: -90 }, { floor_dbfs: -90 }, false],
  ['spectrum_get_noise_floor', {}, { floor_dbfs: -90 }, false],
  ['spectrum_set_gamma', { gamma: 0.51 }, { gamma: 0.5 }, false],
  ['spectrum_get_gamma', {}, { gamma: 0.5 }, false],
  ['spectrum_read_latest', {}, { ...FRAME, channel2: { 511: expect.closeTo(-20, 1) } }, false],
];

it('runs all 21 tools as they are declared', async () => {
  const { device, call, boardLog } = await start();
  expect(device.descriptor).toMatchObject({ kind: 'fftscope', detail: '', tools: { length: 21 } });
  expect(boardLog()).toBe('');
  for (const [name, args, expected, writes] of TOUR) {
    const {
      inputSchema,
      outputSchema = {},
      risk,
    } = device.descriptor.tools.find((tool) => tool.name === name) ?? expect.unreachable(name);
    const before = boardLog();
    const result = await call(name, args);
    expect({ result, writes: boardLog() !== before, risk }, name).toMatchObject({
      result: expected,
      writes,
      risk: /_(get|read)_/.test(name) ? 'read-only' : 'write',
    });
    expect(validatorFor(inputSchema)(args) ?? validatorFor(outputSchema)(result), name).toBeUndefined();
  }
});

it('leaves the board alone when it starts again on a held bench', async () => {
  const { call, boardLog } = await start({ resuming: true });
  await expect(call('waveform_set_vector', TONE)).rejects.toThrow('Call waveform_reset');
  expect(boardLog()).toBe('');
});

describe('boards.json', () => {
  it('gives a board its own rate and bitstream', async () => {
    const packagePath = scratch.newPath();
    cpSync(import.meta.dirname, packagePath, { recursive: true });
    const boards = {
      'Simulated board': { sampleRate: 100_000, adcBits: 14 },
      SIM: { sampleRate: 40e6, adcBits: 12, bitfile: 'adc12.bit' },
    };
    scratch.writeFolder({ 'boards.json': boards, 'adc12.bit': 'bits' }, packagePath);
    const { call, boardLog } = await start({ packagePath });
    expect(await call('digitizer_get_sample_rate')).toEqual({ sample_rate: 40e6 });
    expect(JSON.parse(boardLog())).toEqual({ op: 'configure', length: 4 });
  });

  it.each([
    undefined,
    { sampleRate: 0, adcBits: 14 },
    { sampleRate: 40e6, adcBits: 16 },
    { sampleRate: 40e6, adcBits: 12, bitstream: 'misspelt.bit' },
  ])('is not guessed at where the entry is %j', (entry) => {
    const path = `${scratch.writeFolder({ 'boards.json': { A1: entry } })}/boards.json`;
    expect(() => readBoardSetup(path, { serialNumber: 'A1', deviceID: 'XEM8320' })).toThrow('such as "A1"');
  });
});

it('loads no bitstream onto a board with a foreign pod', async () => {
  vi.stubEnv('BENCHGATE_FRONTPANEL_LIB', scratch.compileFakeSdk());
  onTestFinished(() => void vi.unstubAllEnvs());
  const packagePath = scratch.newPath();
  cpSync(import.meta.dirname, packagePath, { recursive: true });
  const setup = { sampleRate: 1e6, adcBits: 14, bitfile: 'design.bit' };
  scratch.writeFolder(
    { 'boards.json': { LOOPBACK01: setup, UNLOADED01: setup }, 'design.bit': 'bits' },
    packagePath,
  );
  const [foreign, unknown] = [
    await start({ packagePath, serial: 'LOOPBACK01' }),
    await start({ packagePath, serial: 'UNLOADED01' }),
  ];
  expect(foreign.device.descriptor.detail).toMatch('Port A has a SZG-CAMERA-AR0330');
  expect(unknown.device.descriptor.detail).not.toMatch(/Port|no FrontPanel design/);
});
