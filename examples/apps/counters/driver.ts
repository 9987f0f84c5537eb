import { setTimeout as sleep } from 'node:timers/promises';
import type { IFPGADataPortClassic } from 'benchgate/app';
import { CONTROL, COUNT, STEP } from './endpoints.ts';

/** Counter 1 ticks every 21 ms at 200 MHz. This spans a tick on clocks down to 30 MHz. */
const LONGEST_TICK_MS = 150;
const POLL_MS = 4;

export interface Snapshot {
  counter1: number;
  counter2: number;
  enabled: boolean;
  autocount: boolean;
}

/** Its methods take several steps, so callers run them on a WorkQueue. */
export class CountersDriver {
  private readonly port: IFPGADataPortClassic;

  constructor(port: IFPGADataPortClassic) {
    this.port = port;
  }

  /**
   * A board keeps its wire-ins when the app restarts, and they cannot be read back. Writing defaults would be
   * an action that nobody asked for, so the host's copy is set from what the counters are seen to do.
   */
  async adoptBoardState(): Promise<void> {
    const before = await this.readBoth();
    const moved = { 1: false, 2: false };
    await this.watchForOneTick((now) => {
      moved[1] ||= now[1] !== before[1];
      moved[2] ||= now[2] !== before[2];
      return moved[1] && moved[2];
    });
    this.port.setWireInValue(
      CONTROL.address,
      (moved[1] ? 0 : CONTROL.disable1) | (moved[2] ? CONTROL.autocount2 : 0),
    );
  }

  async read(counter: 1 | 2): Promise<number> {
    return (await this.readBoth())[counter];
  }

  async snapshot(): Promise<Snapshot> {
    const counts = await this.readBoth();
    const control = this.port.getWireInValue(CONTROL.address);
    return {
      counter1: counts[1],
      counter2: counts[2],
      enabled: (control & CONTROL.disable1) === 0,
      autocount: (control & CONTROL.autocount2) !== 0,
    };
  }

  setCounter1Enabled(enabled: boolean): Promise<void> {
    return this.setControl(CONTROL.disable1, !enabled);
  }

  /** The design looks at the reset line only on a tick, so the line is held until the counter shows zero. */
  async resetCounter1(): Promise<void> {
    await this.setControl(CONTROL.reset1, true);
    try {
      if (!(await this.watchForOneTick((now) => now[1] === 0))) {
        throw new Error('Counter 1 did not reset. Check that the FPGA runs the Counters design.');
      }
    } finally {
      await this.setControl(CONTROL.reset1, false);
    }
  }

  stepCounter2(direction: 'up' | 'down'): Promise<void> {
    return this.port.activateTriggerIn(STEP.address, STEP[direction]);
  }

  setCounter2Autocount(enabled: boolean): Promise<void> {
    return this.setControl(CONTROL.autocount2, enabled);
  }

  private setControl(mask: number, high: boolean): Promise<void> {
    // The reset line is always written, so that a reset that failed half way does not leave it high.
    this.port.setWireInValue(CONTROL.address, high ? mask : 0, mask | CONTROL.reset1);
    return this.port.updateWireIns();
  }

  private async readBoth(): Promise<Record<1 | 2, number>> {
    await this.port.updateWireOuts();
    return { 1: this.port.getWireOutValue(COUNT[1]) & 0xff, 2: this.port.getWireOutValue(COUNT[2]) & 0xff };
  }

  private async watchForOneTick(isSeen: (counts: Record<1 | 2, number>) => boolean): Promise<boolean> {
    const deadline = performance.now() + LONGEST_TICK_MS;
    for (;;) {
      // Decided before the read, so that the last look comes after the deadline however busy the PC is.
      const isLastLook = performance.now() > deadline;
      if (isSeen(await this.readBoth())) return true;
      if (isLastLook) return false;
      await sleep(POLL_MS);
    }
  }
}
