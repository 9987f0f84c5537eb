import { Cancellation } from '#contracts/cancellation';
import type { JsonText } from '#contracts/json';
import type { ToolStep } from '#contracts/safe-state';
import { publicToolName } from '#rules/tool-names';
import type { BenchDevice } from '../devices/bench-device.js';
import type { Trace } from '../jobs/job-steps.js';
import { OWN_AUTHORITY, type Executor } from './execute.js';
import type { OpenCalls } from './open-calls.js';
import type { OwnActions } from './own-actions.js';

interface Cleanup {
  parentId: string;
  serial: string;
  trace: Trace;
  cancellation: Cancellation;
}

/** Calls that the edge makes on its own authority, to leave a device safe. */
export class OwnCalls {
  constructor(
    private readonly executor: Executor,
    private readonly actions: OwnActions,
    private readonly open: OpenCalls,
  ) {}

  /** With `cleanup`, it is a test run's step: recorded as that, open to a Stop, and refused if it proves dangerous. */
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
      const cancellation = cleanup?.cancellation ?? new Cancellation();
      const call = { id, device: name, serial, tool, args, madeAt: Infinity, wire, cancellation };
      if (!cleanup) return this.executor.execute(OWN_AUTHORITY, call);
      Object.assign(cleanup.trace, { id, wire });
      const result = this.executor.execute(OWN_AUTHORITY, { ...call, isCleanup: true });
      this.open.track(id, { sort: 'cleanup', device: name, cancellation }, result);
      return result;
    });
  }
}
