import type { IFPGADataPortClassic } from 'benchgate/app';
import { GENERATOR } from '../endpoints.ts';
import { awaitClock, awaitStatus, pulseReset } from './handshakes.ts';

/** The register value of each bin that is not zero. */
type BinLevels = ReadonlyMap<number, number>;

const { control, status, trigger, registers } = GENERATOR;

/** The IFFT and the DAC. Its methods take several steps, so callers run them on a WorkQueue. */
export class GeneratorDriver {
  private readonly port: IFPGADataPortClassic;
  /** Undefined at first and after a failure, when the registers may hold anything. */
  private playing?: BinLevels;

  constructor(port: IFPGADataPortClassic) {
    this.port = port;
  }

  get knowsBoardState(): boolean {
    return this.playing !== undefined;
  }

  /** The next `play` then starts with a reset. */
  forgetBoardState(): void {
    this.playing = undefined;
  }

  /** Writes the bins that differ, and submits them together. */
  async play(levels: BinLevels): Promise<void> {
    const before = this.playing ?? (await this.clearAndReset());
    this.forgetBoardState();
    for (const bin of new Set([...before.keys(), ...levels.keys()])) {
      const level = levels.get(bin) ?? 0;
      if (level !== before.get(bin)) await this.port.writeRegister(2 * bin, level);
    }
    await this.submit();
    this.playing = levels;
  }

  /** Until the next `play`. */
  disableDac(): Promise<void> {
    this.forgetBoardState();
    this.port.setWireInValue(control.address, control.disableDac);
    return this.port.updateWireIns();
  }

  private async clearAndReset(): Promise<BinLevels> {
    await awaitClock(this.port, GENERATOR);
    for (let address = 0; address < registers.count; address++) await this.port.writeRegister(address, 0);
    await this.submit();
    await pulseReset(this.port, GENERATOR);
    await awaitStatus(this.port, GENERATOR, (bits) => bits & status.dacReady, 'did not get its DAC ready');
    return new Map();
  }

  private submit(): Promise<void> {
    return this.port.activateTriggerIn(trigger.address, trigger.submit);
  }
}
