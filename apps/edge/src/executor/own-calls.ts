import { Cancellation } from '#contracts/cancellation';
import type { JsonText } from '#contracts/json';
import type { ToolStep } from '#contracts/safe-state';
import { publicToolName } from '#rules/tool-names';
import type { BenchDevice } from '../devices/bench-device.js';
import type { Trace } from '../jobs/job-steps.js';
import { OWN_AUTHORITY, type Executor } from './execute.js';
import type { OwnActions } from './own-actions.js';

interface Cleanup {
  parentId: string;
  serial: string;
  trace: Trace;
}

/** Calls that the edge makes on its own authority, to leave a device safe. */
export class OwnCalls {
  constructor(
    private readonly executor: Executor,
    private readonly actions: OwnActions,
  ) {}

  /** With `cleanup`, it is a test run's step: recorded as that, and refused if it proves dangerous. */
  make(device: BenchDevice, { tool, args }: ToolStep, cause: string, cleanup?: Cleanup): Promise<JsonText> {
    const { name, kind } = device.descriptor;
    const { serial } = cleanup ?? device.descriptor;
    const action = {
      device: name,
      serial,
      tool: publicToolName(kind, tool),
      risk: device.riskOf(tool, args),
      cause,
      parentId: cleanup?.parentId,
    };
    return this.actions.record(action, JSON.stringify(args), (id, wire) => {
      if (cleanup) Object.assign(cleanup.trace, { id, wire });
      const call = {
        id,
        device: name,
        serial,
        tool,
        args,
        madeAt: Infinity,
        wire,
        cancellation: new Cancellation(),
      };
      return this.executor.execute(OWN_AUTHORITY, { ...call, isCleanup: cleanup !== undefined });
    });
  }
}
