import { messageOf } from '#contracts/errors';
import type { BenchDevice } from '../devices/bench-device.js';
import type { OwnActions } from '../executor/own-actions.js';

export interface RefitTools {
  /** Resolves with what failed, if anything did. */
  runSafeState: () => Promise<string | undefined>;
  /** Rejects at a Stop, whose safe state must not wait for the work (P9). */
  unlessStopped: (work: Promise<unknown>) => Promise<void>;
}

/** A change to a device that is made only between holds, on a bench that is safe. */
export interface Refit {
  readonly isDue: boolean;
  /** Ends with the safe state, and resolves with any other reason why the bench cannot be handed on. */
  carryOut(tools: RefitTools): Promise<string | undefined>;
}

/** Gives a device its own gateware back after a hold that used another, or an instrument its new profile. */
export class Restoration implements Refit {
  constructor(
    private readonly device: BenchDevice,
    private readonly actions: OwnActions,
  ) {}

  get isDue(): boolean {
    return this.device.driver.needsRestoring;
  }

  async carryOut({ runSafeState, unlessStopped }: RefitTools): Promise<string | undefined> {
    const action = this.device.driver.restoration ?? { tool: 'restore_bitstream', cause: 'the hold ended' };
    const restored = this.actions
      .recordRefit(this.device, action, () => this.device.driver.restore())
      .then(
        () => undefined,
        (error: unknown) => `${this.device.name}: ${messageOf(error)}`,
      );
    this.device.written = true;
    // At a Stop the safe state runs at once, and again when the device is back.
    await unlessStopped(restored).catch(runSafeState);
    const failure = await restored;
    await runSafeState();
    return failure;
  }
}

/** Runs the safe state again when a device that missed it is back. */
export class CatchUp implements Refit {
  constructor(private readonly device: BenchDevice) {}

  get isDue(): boolean {
    return this.device.missedSafeState && this.device.descriptor.state === 'ready';
  }

  async carryOut({ runSafeState }: RefitTools): Promise<undefined> {
    await runSafeState();
  }
}
