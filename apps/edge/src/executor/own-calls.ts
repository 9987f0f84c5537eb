import { Cancellation } from '#contracts/cancellation';
import type { ToolStep } from '#contracts/safe-state';
import { publicToolName } from '#rules/tool-names';
import type { BenchDevice } from '../devices/bench-device.js';
import { OWN_AUTHORITY, type Executor } from './execute.js';
import type { OwnActions } from './own-actions.js';

/** Calls that the edge makes on its own authority, to leave a device safe. */
export class OwnCalls {
  constructor(
    private readonly executor: Executor,
    private readonly actions: OwnActions,
  ) {}

  async make(device: BenchDevice, { tool, args }: ToolStep, cause: string): Promise<void> {
    const { name, kind, serial } = device.descriptor;
    const action = {
      device: name,
      serial,
      tool: publicToolName(kind, tool),
      risk: device.riskOf(tool, args),
      cause,
    };
    await this.actions.record(action, JSON.stringify(args), (id, wire) =>
      this.executor.execute(OWN_AUTHORITY, {
        id,
        device: name,
        serial,
        tool,
        args,
        madeAt: Infinity,
        wire,
        cancellation: new Cancellation(),
      }),
    );
  }
}
