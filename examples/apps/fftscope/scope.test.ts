import * as fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { type Gateware, type IMCP, WorkQueue } from '#frontpanel/app';
import { DataPort } from '#frontpanel/board/data-port';
import { SimulatedBoard } from '#frontpanel/board/simulated-board';
import { bindTools } from './bindings.ts';
import { assembleScope } from './scope.ts';
import createFftScope from './simulation/gateware.ts';

/** A board whose clock jumps on at every look, so that no frame has to be waited for. */
function fastGateware(): Required<Gateware> {
  let now = 0;
  return createFftScope(() => (now += 10.37)) as Required<Gateware>;
}

async function start({ gateware = fastGateware(), resuming = false, adcBits = 14 as 12 | 14 } = {}) {
  const port = new DataPort(new SimulatedBoard({ serial: 'SIM', createGateware: () => gateware }));
  const shown: Record<string, any> = {};
  const handlers = new Map();
  const queue = new WorkQueue();
  const liveState = { publish: (changes: object) => void Object.assign(shown, changes) };
  const mcp = { register: handlers.set.bind(handlers), useWorkQueue() {}, ready() {} } as unknown as IMCP;
  const setup = { sampleRate: 100_000, adcBits };
  await bindTools(mcp, assembleScope({ port, queue, liveState, resuming, setup }));

  const call = (tool: string, args = {}): Promise<any> => handlers.get(tool)(args);
  const setTone = (vector_id: number, bin: number, amplitude_dbfs: number, enabled = true) =>
    call('waveform_set_vector', { vector_id, bin, amplitude_dbfs, enabled });
  const measure = () => call('digitizer_capture_once').then(() => call('spectrum_read_latest'));
  const loudBins = async () =>
    (await measure()).channel1.flatMap((dbfs: number, bin: number) => (dbfs > -60 ? [bin] : []));
  return { gateware, queue, shown, call, setTone, measure, loudBins };
}

const linear = (dbfs: number) => 10 ** (dbfs / 20);

function failOnce(gateware: Required<Gateware>, operation: keyof Gateware) {
  vi.spyOn(gateware, operation).mockImplementationOnce(() => {
    throw new Error('USB fault.');
  });
}

function silenceErrorLog() {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
}

describe('tones', () => {
  const dbfs = (min: number) => fc.integer({ min: 10 * min, max: 0 }).map((tenths) => tenths / 10);
  const bins = fc.integer({ min: 1, max: 511 });

  it('peak in their bin, within 0.25 dB', async () => {
    const { setTone, measure } = await start();
    await fc.assert(
      fc.property(bins, dbfs(-40), async (bin, level) => {
        await setTone(0, bin, level);
        const { channel1, channel2 } = await measure();
        for (const spectrum of [channel1, channel2]) {
          expect(spectrum.indexOf(Math.max(...spectrum))).toBe(bin);
          expect(Math.abs(spectrum[bin] - level)).toBeLessThan(0.25);
        }
      }),
      { seed: 5000, numRuns: 200 },
    );
  });

  it('add and autoscale as the maths says in every bin, after any run of changes', async () => {
    const change = fc.tuple(
      fc.nat(7),
      fc.oneof(bins, fc.constantFrom(1, 256, 511)),
      fc.oneof(dbfs(-12), dbfs(-120)),
      fc.constantFrom(true, true, false),
    );
    await fc.assert(
      fc.property(fc.array(change, { maxLength: 20, size: 'max' }), async (changes) => {
        const { setTone, measure } = await start();
        for (const change of changes) await setTone(...change);
        const slots = new Map(changes.map((change) => [change[0], change]));
        const amplitudes = Array(512).fill(0);
        for (const [, bin, level, enabled] of slots.values()) if (enabled) amplitudes[bin] += linear(level);
        const sum = amplitudes.reduce((a, b) => a + b);

        const errors = (await measure()).channel1.map((level: number, bin: number) =>
          Math.abs(linear(level) - amplitudes[bin] / Math.max(1, sum)),
        );
        // One step of the DAC, and the rounding of a reading to 0.01 dB.
        expect(Math.max(...errors)).toBeLessThan(1 / 2048 + (linear(0.005) - 1));
      }),
      { seed: 5000, numRuns: 100 },
    );
  });

  it('clip without autoscale, and do not wrap', async () => {
    const { call, setTone, measure, loudBins } = await start();
    await setTone(0, 10, 0);
    expect(await setTone(1, 10, 0)).toMatchObject({ divisor: 2, clipping: false });
    expect(await call('waveform_set_autoscale', { enabled: false })).toMatchObject({
      divisor: 1,
      clipping: true,
    });
    expect((await measure()).channel1[10]).toBeCloseTo(0, 1);
    await setTone(1, 33, 0);
    expect(await loudBins()).toContain(2 * 33 + 10);
  });

  it('read 6 dB high at DC', async () => {
    const { setTone, measure } = await start();
    await setTone(0, 0, -12);
    expect((await measure()).channel1[0]).toBeCloseTo(-5.98, 1);
  });
});

describe('the generator', () => {
  it('clears what another program left, before its first tone', async () => {
    const { gateware, call, setTone, loudBins } = await start();
    gateware.writeRegister(1023, 0x80000);
    gateware.triggerIn(0x40, 0);
    expect([await loudBins(), (await call('waveform_get_vectors')).applied]).toEqual([[511], false]);
    await setTone(0, 7, -10);
    expect([await loudBins(), (await call('waveform_get_vectors')).applied]).toEqual([[7], true]);
  });

  it('lets no part of a failed change ride along with the next', async () => {
    const { gateware, shown, setTone, loudBins } = await start();
    await setTone(0, 7, -10);
    failOnce(gateware, 'triggerIn');
    await expect(setTone(0, 8, -10)).rejects.toThrow('USB fault');
    expect(shown.generator.applied).toBe(false);
    await setTone(1, 9, -10);
    expect(await loudBins()).toEqual([7, 9]);
  });

  it('disables the DAC when a reset fails, and does not bring the tones back', async () => {
    const { gateware, call, setTone, loudBins } = await start();
    await setTone(0, 7, -10);
    failOnce(gateware, 'writeRegister');
    await expect(call('waveform_reset')).rejects.toThrow('USB fault');
    expect(await loudBins()).toEqual([]);
    await setTone(1, 9, -10);
    expect(await loudBins()).toEqual([9]);
  });

  it("leaves a holder's tones playing when it resumes, and changes none until a reset", async () => {
    const before = await start();
    await before.setTone(3, 70, -10);
    const { shown, call, setTone, loudBins } = await start({ gateware: before.gateware, resuming: true });
    for (const tool of ['initialize', 'set_autoscale', 'get_vectors', 'get_amplitude_scale'])
      await expect(call(`waveform_${tool}`, { enabled: true })).rejects.toThrow('Call waveform_reset');
    await expect(setTone(0, 9, -10)).rejects.toThrow('Call waveform_reset');
    expect([await loudBins(), shown.generator]).toEqual([[70], null]);

    await call('waveform_reset');
    await setTone(0, 9, -10);
    expect(await loudBins()).toEqual([9]);
  });
});

describe('the digitizer', () => {
  it('says when it has no frame, and when its frame is older than the tones', async () => {
    const { call, setTone, measure } = await start();
    await expect(call('spectrum_read_latest')).rejects.toThrow('Nothing has been captured');
    expect(await measure()).toMatchObject({ frame: 1, stale: false });
    await setTone(0, 7, -10);
    expect(await call('digitizer_read_samples')).toMatchObject({ frame: 1, stale: true });
    expect(await measure()).toMatchObject({ frame: 2, stale: false });
  });

  it('keeps the channels apart, and scales to a 12-bit ADC', async () => {
    const model = fastGateware();
    const frame = Int16Array.from({ length: 2048 }, (_, n) => [2048, 0, 0, 0, -2048, 0, 0, 0][n % 8]);
    const pipeOut = (address: number, data: Uint8Array) =>
      address === 0xa0 ? data.set(new Uint8Array(frame.buffer)) : model.pipeOut(address, data);
    const { call, measure } = await start({ gateware: { ...model, pipeOut }, adcBits: 12 });
    const empty = Array(512).fill(-200);
    expect(await measure()).toMatchObject({ channel1: empty.with(256, 0), channel2: empty });
    expect((await call('digitizer_read_samples')).channel1.slice(0, 4)).toEqual([2048, 0, -2048, 0]);
  });

  it('does not take the frame that a failed capture left in the FIFO for the next', async () => {
    const { gateware, call, setTone, measure, loudBins } = await start();
    await setTone(0, 7, -10);
    await measure();
    failOnce(gateware, 'pipeOut');
    await expect(measure()).rejects.toThrow('USB fault');
    await expect(call('spectrum_read_latest')).rejects.toThrow('The last capture failed: USB fault');
    await setTone(0, 9, -10);
    expect(await loudBins()).toEqual([9]);
  });

  it('gives up on a board that runs another design, without writing to it', async () => {
    const wireIn = vi.fn();
    const { measure } = await start({ gateware: { ...fastGateware(), wireIn, wireOut: () => 0 } });
    await expect(measure()).rejects.toThrow('The digitizer has no locked clock');
    expect(wireIn).not.toHaveBeenCalled();
  });
});

describe('continuous capture', () => {
  async function startRepeating() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const scope = await start();
    expect(vi.getTimerCount()).toBe(0);
    await scope.call('digitizer_set_continuous', { enabled: true });
    return scope;
  }

  it('takes a frame every 35 ms, however often it is switched on', async () => {
    const { call, shown } = await startRepeating();
    await call('digitizer_set_continuous', { enabled: true });
    await vi.advanceTimersByTimeAsync(350);
    expect(shown).toMatchObject({ continuous: true, capture: { frame: 12 } });
  });

  it('takes none after a stop, even one that was already due, and leaves no timer', async () => {
    const { call, queue, shown } = await startRepeating();
    void queue.post(() => new Promise((resolve) => setTimeout(resolve, 50)));
    void call('digitizer_set_continuous', { enabled: false });
    await vi.advanceTimersByTimeAsync(350);
    expect(shown).toMatchObject({ continuous: false, capture: { frame: 1 } });
    expect(vi.getTimerCount()).toBe(0);
  });

  it('stops at a failure, and shows it', async () => {
    const { gateware, shown } = await startRepeating();
    silenceErrorLog();
    failOnce(gateware, 'pipeOut');
    await vi.advanceTimersByTimeAsync(350);
    expect(shown).toMatchObject({ continuous: false, capture: null, capture_error: 'USB fault.' });
    expect(vi.getTimerCount()).toBe(0);
  });
});

it('publishes what a display needs', async () => {
  const { call, setTone, measure, shown } = await start();
  await call('digitizer_set_channel_enabled', { channel: 2, enabled: false });
  await call('spectrum_set_mode', { mode: 'spectrogram' });
  await call('spectrum_set_noise_floor', { floor_dbfs: -90 });
  await call('spectrum_set_gamma', { gamma: 2.05 });
  await setTone(0, 7, -10);
  const { channel1, channel2 } = await measure();
  expect(shown).toMatchObject({
    sampling: { sample_rate: 100_000, adc_bits: 14 },
    display: { channel1: true, channel2: false, mode: 'spectrogram', floor_dbfs: -90, gamma: 2 },
    generator: { applied: true, divisor: 1, vectors: { 0: { bin: 7 } } },
    capture: { frame: 1, spectrum: { channel1, channel2 }, samples: { channel2: { length: 1024 } } },
  });
});
