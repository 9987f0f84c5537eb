import { setTimeout as sleep } from 'node:timers/promises';
import type { IFPGADataPortClassic } from 'benchgate/app';
import type { Block } from '../endpoints.ts';

const LONGEST_WAIT_MS = 500;
const POLL_MS = 1;

/** `failure` follows the block's name in the error. */
export async function awaitStatus(
  port: IFPGADataPortClassic,
  block: Block,
  isReached: (status: number) => unknown,
  failure: string,
): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  for (;;) {
    // Decided before the read, so that the last look comes after the deadline however busy the PC is.
    const isLastLook = performance.now() > deadline;
    await port.updateWireOuts();
    if (isReached(port.getWireOutValue(block.status.address))) return;
    if (isLastLook) {
      throw new Error(
        `The ${block.name} ${failure}. Check the pods, and that the FPGA runs the 1024-point FFTScope design.`,
      );
    }
    await sleep(POLL_MS);
  }
}

export function awaitClock(port: IFPGADataPortClassic, block: Block): Promise<void> {
  return awaitStatus(port, block, (status) => status & block.status.clockLocked, 'has no locked clock');
}

/** Leaves the block's other control bits low. */
export async function pulseReset(port: IFPGADataPortClassic, { control }: Block): Promise<void> {
  for (const level of [control.reset, 0]) {
    port.setWireInValue(control.address, level);
    await port.updateWireIns();
  }
}
