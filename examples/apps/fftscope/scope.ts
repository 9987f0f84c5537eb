import type { IFPGADataPortClassic, ILiveState, WorkQueue } from 'benchgate/app';
import type { BoardSetup } from './board-setup.ts';
import { Digitizer } from './digitizer.ts';
import { Display } from './display.ts';
import { CaptureDriver } from './drivers/capture-driver.ts';
import { GeneratorDriver } from './drivers/generator-driver.ts';
import { BIN_COUNT, FFT_LENGTH } from './endpoints.ts';
import { Generator } from './generator.ts';

export interface Surroundings {
  port: IFPGADataPortClassic;
  queue: WorkQueue;
  liveState: ILiveState;
  resuming: boolean;
  setup: BoardSetup;
}

/** Whoever calls a method of the generator or the digitizer does so on `queue`. */
export interface Scope {
  queue: WorkQueue;
  sampling: { sample_rate: number; fft_length: number; bin_count: number; bin_spacing_hz: number };
  adcBits: number;
  generator: Generator;
  digitizer: Digitizer;
  display: Display;
}

/** Leaves the board alone: each block is set up by the first call that needs it, which is on record. */
export function assembleScope({ port, queue, liveState, resuming, setup }: Surroundings): Scope {
  const { sampleRate, adcBits } = setup;
  const sampling = {
    sample_rate: sampleRate,
    fft_length: FFT_LENGTH,
    bin_count: BIN_COUNT,
    bin_spacing_hz: sampleRate / FFT_LENGTH,
  };
  liveState.publish({ sampling: { ...sampling, adc_bits: adcBits } });
  const generator = new Generator(new GeneratorDriver(port), liveState, resuming);
  const digitizer = new Digitizer(new CaptureDriver(port, adcBits), generator, queue, liveState);
  return { queue, sampling, adcBits, generator, digitizer, display: new Display(liveState) };
}
