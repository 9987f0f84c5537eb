import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type Complex, fft } from './fft.ts';
import createFftScope from './gateware.ts';

function plainDft(input: Complex[], sign: number): Complex[] {
  return input.map((_, k) => {
    const sum = { re: 0, im: 0 };
    input.forEach(({ re, im }, n) => {
      const angle = (sign * 2 * Math.PI * k * n) / input.length;
      sum.re += re * Math.cos(angle) - im * Math.sin(angle);
      sum.im += re * Math.sin(angle) + im * Math.cos(angle);
    });
    return sum;
  });
}

describe('the FFT', () => {
  it.each([1, 2, 8, 128, 1024])('agrees with a plain DFT of %i points, both ways', async (length) => {
    const part = fc.integer({ min: -8192, max: 8191 });
    const signals = fc.array(fc.record({ re: part, im: part }), { minLength: length, maxLength: length });
    await fc.assert(
      fc.property(signals, (signal) => {
        for (const direction of ['forward', 'inverse'] as const) {
          const expected = plainDft(signal, direction === 'forward' ? -1 : 1);
          const errors = fft(signal, direction).map(({ re, im }, k) =>
            Math.hypot(re - expected[k].re, im - expected[k].im),
          );
          expect(errors).toHaveLength(length);
          expect(Math.max(...errors)).toBeLessThan(1e-5);
        }
      }),
      { seed: 1, numRuns: 4, endOnFailure: true },
    );
  });

  it('refuses a length that is not a power of two', () => {
    expect(() => fft(Array(6).fill({ re: 0, im: 0 }))).toThrow('power of two');
  });
});

// The addresses are spelled out, so that a slip in the map that driver and model share would show.
describe('the simulated gateware', () => {
  function configure() {
    const clock = { ms: 0 };
    const gateware = createFftScope(() => clock.ms) as Required<ReturnType<typeof createFftScope>>;
    /** Each frame starts with a period of the output. */
    const channel1 = () => {
      gateware.triggerIn(0x42, 0);
      clock.ms += 256;
      gateware.wireOut(0x21);
      const frame = new Int16Array(2048);
      gateware.pipeOut(0xa0, new Uint8Array(frame.buffer));
      return [...frame].filter((_, index) => index % 2 === 0);
    };
    return { clock, gateware, channel1 };
  }
  const peakOf = (samples: number[]) => Math.max(...samples.map(Math.abs));

  it('takes 10.24 ms over a frame', () => {
    const { clock, gateware } = configure();
    gateware.triggerIn(0x42, 0);
    const statusAt = (ms: number) => ((clock.ms = ms), gateware.wireOut(0x21));
    expect([statusAt(10.2), statusAt(10.25)]).toEqual([0b01, 0b11]);
  });

  it('plays bins from their submission until the DAC is disabled', () => {
    const { gateware, channel1 } = configure();
    gateware.writeRegister(2 * 4, 0x100000);
    expect(peakOf(channel1())).toBeLessThan(10);
    gateware.triggerIn(0x40, 0);
    expect(peakOf(channel1())).toBeGreaterThan(4090);
    gateware.wireIn(0x00, 0b10);
    expect(peakOf(channel1())).toBeLessThan(10);
  });

  it('makes a sine of a negative imaginary part, under noise of about 1.5 codes', () => {
    const { gateware, channel1 } = configure();
    gateware.writeRegister(2 * 3 + 1, 0x300000);
    gateware.triggerIn(0x40, 0);
    const dacCode = (n: number) => Math.round(1024 * Math.sin((2 * Math.PI * 3 * n) / 1024));
    const noise = channel1().map((code, n) => code - 4 * dacCode(n));
    expect(Math.hypot(...noise) / Math.sqrt(1024)).toBeCloseTo(1.5, 0.5);
  });

  it('gives 0x400000 for a full-scale sine', () => {
    const { gateware } = configure();
    const cosine = Int16Array.from({ length: 1024 }, (_, n) => [8192, 0, -8192, 0][n % 4]);
    const statuses = [gateware.wireOut(0x22)];
    gateware.pipeIn(0x80, new Uint8Array(cosine.buffer));
    statuses.push(gateware.wireOut(0x22));
    gateware.triggerIn(0x41, 0);
    statuses.push(gateware.wireOut(0x22));
    const bins = new Int32Array(2048);
    gateware.pipeOut(0xa1, new Uint8Array(bins.buffer));
    expect(statuses).toEqual([0b011, 0b001, 0b111]);
    expect([...bins.entries()].filter(([, part]) => part !== 0)).toEqual([
      [2 * 256, 0x400000],
      [2 * 768, 0x400000],
    ]);
  });
});
