import { nextEntryId } from '#contracts/entry-id';
import { toBenchgateError } from '#contracts/errors';
import type { JsonText } from '#contracts/json';
import { Intent } from '#contracts/link';
import type { OwnAction } from '#device/device';
import type { BenchDevice } from '../devices/bench-device.js';
import type { GatewayClock } from '../link/gateway-clock.js';
import type { Journal } from '../state/journal.js';
import { wireText } from './wire-text.js';

/** What the edge does without a call from the gateway. Its journal has each intent before the action (P2). */
export class OwnActions {
  constructor(
    private readonly journal: Journal,
    private readonly clock: GatewayClock,
  ) {}

  /** A change of the app, gateware or profile that a device runs. It counts as dangerous, and has no result. */
  async recordRefit(
    device: BenchDevice,
    { tool, cause, args = {} }: OwnAction,
    act: () => Promise<void>,
  ): Promise<void> {
    const { name, serial } = device.descriptor;
    const action = { device: name, serial, tool, risk: 'dangerous', cause };
    await this.record(action, JSON.stringify(args), () => act().then(() => 'null'));
  }

  async record(
    action: Partial<Intent>,
    args: JsonText,
    act: (id: string, wire: string[]) => Promise<JsonText> | JsonText,
  ): Promise<JsonText> {
    const at = Math.floor(this.clock.now());
    const callId = nextEntryId(at);
    const startedAt = performance.now();
    const wire: string[] = [];
    const finish = (code: string, text: string): void => {
      const durationMs = performance.now() - startedAt;
      const outcome = {
        callId,
        code,
        text,
        output: '',
        wire: wireText(wire),
        at: this.clock.now(),
        durationMs,
      };
      if (action.parentId) this.journal.finishStep(outcome);
      else this.journal.finish(outcome);
    };
    this.journal.intend(Intent.create({ ...action, callId, at, arguments: args }));
    try {
      const result = await act(callId, wire);
      finish('ok', result);
      return result;
    } catch (thrown) {
      const error = toBenchgateError(thrown);
      finish(error.code, error.message);
      throw thrown;
    }
  }
}
