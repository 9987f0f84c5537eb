import type { IFPGADataPortClassic } from 'benchgate/app';
import { CONTROL, ENABLED, LEVEL, STATUS } from './endpoints.ts';

/** The part of the data port that the driver uses. */
export type Port = Pick<
  IFPGADataPortClassic,
  'setWireInValue' | 'updateWireIns' | 'updateWireOuts' | 'getWireOutValue'
>;

export interface Status {
  enabled: boolean;
  level: number;
}

/** Its methods take several steps, so callers run them on a WorkQueue. */
export class Driver {
  private readonly port: Port;

  constructor(port: Port) {
    this.port = port;
  }

  async readStatus(): Promise<Status> {
    return decode(await this.readWord());
  }

  setLevel(level: number): Promise<Status> {
    return this.change(LEVEL, level);
  }

  setEnabled(enabled: boolean): Promise<Status> {
    return this.change(ENABLED, enabled ? ENABLED : 0);
  }

  /** The other bits come from the board, which keeps its settings when the app restarts. */
  private async change(mask: number, value: number): Promise<Status> {
    const wanted = ((await this.readWord()) & ~mask) | (value & mask);
    this.port.setWireInValue(CONTROL, wanted, LEVEL | ENABLED);
    await this.port.updateWireIns();
    const actual = await this.readWord();
    if (actual !== wanted)
      throw new Error('The output did not follow. Check that the FPGA runs this design.');
    return decode(actual);
  }

  private async readWord(): Promise<number> {
    await this.port.updateWireOuts();
    return this.port.getWireOutValue(STATUS) & (LEVEL | ENABLED);
  }
}

function decode(word: number): Status {
  return { enabled: (word & ENABLED) !== 0, level: word & LEVEL };
}
