import { nextEntryId } from '#contracts/entry-id';
import { toBenchgateError } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import { Intent } from '#contracts/link';
import type { BenchDevice } from '../devices/bench-device.js';
import type { GatewayClock } from '../link/gateway-clock.js';
import type { Journal } from '../state/journal.js';

/** What the edge does without a call from the gateway. Its journal has each intent before the action (P2). */
export class OwnActions {
  constructor(
    private readonly journal: Journal,
    private readonly clock: GatewayClock,
  ) {}

  /** A change of the app or gateware that a device runs. It counts as dangerous, and has no result. */
  recordRefit(
    device: BenchDevice,
    { tool, cause, args = {} }: { tool: string; cause: string; args?: JsonObject },
    act: () => Promise<void>,
  ): Promise<void> {
    const { name, serial } = device.descriptor;
    const action = { device: name, serial, tool, risk: 'dangerous', cause };
    return this.record(action, args, () => act().then(() => 'null'));
  }

  async record(
    action: Partial<Intent>,
    args: JsonObject,
    act: (id: string) => Promise<JsonText> | JsonText,
  ): Promise<void> {
    const at = Math.floor(this.clock.now());
    const callId = nextEntryId(at);
    const startedAt = performance.now();
    const finish = (code: string, text: string): void =>
      this.journal.finish({
        callId,
        code,
        text,
        at: this.clock.now(),
        durationMs: performance.now() - startedAt,
      });
    this.journal.intend(Intent.create({ ...action, callId, at, arguments: JSON.stringify(args) }));
    try {
      finish('ok', await act(callId));
    } catch (thrown) {
      const error = toBenchgateError(thrown);
      finish(error.code, error.message);
      throw thrown;
    }
  }
}
