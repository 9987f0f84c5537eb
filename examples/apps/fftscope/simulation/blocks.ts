import { ANALYSER, DIGITIZER, FFT_LENGTH, GENERATOR } from '../endpoints.ts';
import { createAdc, throughDac } from './converters.ts';
import { fft } from './fft.ts';
import { Fifo } from './fifo.ts';

/** One of the design's three blocks, each of which has its own wire-in, wire-out and trigger-in. */
export interface BlockModel {
  setControl(bits: number): void;
  status(): number;
  trigger(bit: number): void;
}

export class GeneratorModel implements BlockModel {
  private readonly registers = new Int32Array(GENERATOR.registers.count);
  /** One period of the output. Empty is silent. */
  private period: number[] = [];
  private control = 0;

  setControl(bits: number): void {
    this.control = bits;
  }

  status(): number {
    const { clockLocked, dacReady } = GENERATOR.status;
    return this.control & GENERATOR.control.reset ? clockLocked : clockLocked | dacReady;
  }

  trigger(bit: number): void {
    if (bit !== GENERATOR.trigger.submit) return;
    const partAt = (address: number) => (this.registers[address] ?? 0) / GENERATOR.registers.fullScale;
    const bins = Array.from({ length: FFT_LENGTH }, (_, n) => ({ re: partAt(2 * n), im: partAt(2 * n + 1) }));
    this.period = fft(bins, 'inverse').map(({ re }) => throughDac(re));
  }

  writeRegister(address: number, value: number): void {
    const unusedBits = 32 - GENERATOR.registers.bits;
    this.registers[address] = (value << unusedBits) >> unusedBits;
  }

  levelAt(sample: number): number {
    const { reset, disableDac } = GENERATOR.control;
    return this.control & (reset | disableDac) ? 0 : (this.period[sample % FFT_LENGTH] ?? 0);
  }
}

/** Both of its inputs are wired to the generator's output. */
export class DigitizerModel implements BlockModel {
  readonly output = new Fifo(DIGITIZER.output.bytes);
  private readonly adc = createAdc();
  private readonly source: GeneratorModel;
  private readonly sampleClock: () => number;
  /** The first sample of the frame that is being taken. */
  private frameStart?: number;
  private inReset = false;

  constructor(source: GeneratorModel, sampleClock: () => number) {
    this.source = source;
    this.sampleClock = sampleClock;
  }

  setControl(bits: number): void {
    this.inReset = (bits & DIGITIZER.control.reset) !== 0;
    if (!this.inReset) return;
    this.frameStart = undefined;
    this.output.clear();
  }

  status(): number {
    if (this.frameStart !== undefined && this.sampleClock() >= this.frameStart + FFT_LENGTH)
      this.finishFrame(this.frameStart);
    return DIGITIZER.status.clockLocked | (this.output.isFull ? DIGITIZER.status.frameReady : 0);
  }

  trigger(bit: number): void {
    if (bit === DIGITIZER.trigger.fill && !this.inReset) this.frameStart ??= this.sampleClock();
  }

  private finishFrame(start: number): void {
    const frame = Buffer.alloc(DIGITIZER.output.bytes);
    for (let index = 0; index < FFT_LENGTH; index++) {
      const level = this.source.levelAt(start + index);
      frame.writeInt16LE(this.adc(level), 4 * index);
      frame.writeInt16LE(this.adc(level), 4 * index + 2);
    }
    this.output.push(frame);
    this.frameStart = undefined;
  }
}

export class AnalyserModel implements BlockModel {
  readonly input = new Fifo(ANALYSER.input.bytes);
  readonly output = new Fifo(ANALYSER.output.bytes);
  private inReset = false;

  setControl(bits: number): void {
    this.inReset = (bits & ANALYSER.control.reset) !== 0;
    this.input.clear();
    this.output.clear();
  }

  status(): number {
    const { clockLocked, inputEmpty, outputReady } = ANALYSER.status;
    return clockLocked | (this.input.isFull ? 0 : inputEmpty) | (this.output.isFull ? outputReady : 0);
  }

  trigger(bit: number): void {
    if (bit !== ANALYSER.trigger.start || this.inReset) return;
    const bytes = this.input.take(ANALYSER.input.bytes);
    const samples = Array.from({ length: FFT_LENGTH }, (_, n) => ({ re: bytes.readInt16LE(2 * n), im: 0 }));
    const bins = Buffer.alloc(ANALYSER.output.bytes);
    fft(samples).forEach(({ re, im }, bin) => {
      bins.writeInt32LE(Math.round(re), 8 * bin);
      bins.writeInt32LE(Math.round(im), 8 * bin + 4);
    });
    this.output.push(bins);
  }
}
