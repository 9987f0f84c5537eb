import type { IFPGADataPortClassic } from 'benchgate/app';
import { ANALYSER, BIN_COUNT, DIGITIZER, FFT_LENGTH } from '../endpoints.ts';
import { awaitClock, awaitStatus, pulseReset } from './handshakes.ts';

const EMPTY_BIN_DBFS = -200;

export interface Channels {
  channel1: number[];
  channel2: number[];
}

export interface Capture {
  /** In ADC codes. */
  samples: Channels;
  /** In dBFS. */
  spectrum: Channels;
}

/** The ADC and the FFT. Its methods take several steps, so callers run them on a WorkQueue. */
export class CaptureDriver {
  private readonly port: IFPGADataPortClassic;
  /** What the FFT gives for a full-scale sine. */
  private readonly fullScaleMagnitude: number;
  /** False at first and after a failure, when part of a frame may be left in a FIFO. */
  private fifosAreEmpty = false;

  constructor(port: IFPGADataPortClassic, adcBits: number) {
    this.port = port;
    this.fullScaleMagnitude = (FFT_LENGTH / 2) * 2 ** (adcBits - 1);
  }

  async reset(): Promise<void> {
    this.fifosAreEmpty = false;
    for (const block of [DIGITIZER, ANALYSER]) {
      await awaitClock(this.port, block);
      await pulseReset(this.port, block);
    }
    this.fifosAreEmpty = true;
  }

  async capture(): Promise<Capture> {
    if (!this.fifosAreEmpty) await this.reset();
    this.fifosAreEmpty = false;
    const samples = await this.takeFrame();
    const spectrum = {
      channel1: await this.transform(samples.channel1),
      channel2: await this.transform(samples.channel2),
    };
    this.fifosAreEmpty = true;
    return { samples, spectrum };
  }

  private async takeFrame(): Promise<Channels> {
    const { trigger, status, output } = DIGITIZER;
    await this.port.activateTriggerIn(trigger.address, trigger.fill);
    await awaitStatus(this.port, DIGITIZER, (bits) => bits & status.frameReady, 'gave no frame');
    const frame = await this.read(output);
    const channelAt = (offset: number) =>
      Array.from({ length: FFT_LENGTH }, (_, index) => frame.readInt16LE(4 * index + offset));
    return { channel1: channelAt(0), channel2: channelAt(2) };
  }

  private async transform(samples: number[]): Promise<number[]> {
    const { input, trigger, status, output } = ANALYSER;
    const bytes = Buffer.alloc(input.bytes);
    samples.forEach((sample, index) => bytes.writeInt16LE(sample, 2 * index));
    await this.port.writeToPipeIn(input.address, bytes);
    await awaitStatus(this.port, ANALYSER, (bits) => !(bits & status.inputEmpty), 'took no samples');
    await this.port.activateTriggerIn(trigger.address, trigger.start);
    await awaitStatus(this.port, ANALYSER, (bits) => bits & status.outputReady, 'gave no result');
    // The upper half only mirrors the lower, but it has to leave the FIFO.
    const bins = await this.read(output);
    return Array.from({ length: BIN_COUNT }, (_, bin) =>
      this.toDbfs(Math.hypot(bins.readInt32LE(8 * bin), bins.readInt32LE(8 * bin + 4))),
    );
  }

  private toDbfs(magnitude: number): number {
    if (magnitude === 0) return EMPTY_BIN_DBFS;
    const dbfs = 20 * Math.log10(magnitude / this.fullScaleMagnitude);
    return Math.round(100 * dbfs) / 100;
  }

  private async read(pipe: { address: number; bytes: number }): Promise<Buffer> {
    const buffer = Buffer.alloc(pipe.bytes);
    await this.port.readFromPipeOut(pipe.address, buffer);
    return buffer;
  }
}
