import { Injectable } from '@nestjs/common';
import type { CallControl } from '#contracts/cancellation';
import { nextEntryId } from '#contracts/entry-id';
import { BenchgateError, toBenchgateError, type ErrorCode } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { AuditLog } from '../audit/audit-log.js';
import type { CallTarget } from '../catalog/catalog.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { Credentials, type ForwardedCaller } from '../identity/credentials.js';
import type { CallResult } from '../jobs/call-result.js';
import { Whereabouts } from '../links/whereabouts.js';
import { Peers, type Topic } from '../replicas/peers.js';
import { CallPath, type ToolCall } from './call-path.js';

/** A replica that drains may first wait for a slow call. */
const LONGEST_MOVE_MS = 15_000;
const LOOK_AGAIN_MS = 50;

interface Forwarded extends Omit<ToolCall, keyof CallControl> {
  caller: ForwardedCaller;
  id: string;
  benchId: string;
  sentAt: number;
  madeAt: number;
}

type Returned = Omit<CallResult, 'target' | 'error'> & {
  target?: undefined;
  error?: { code: ErrorCode; message: string };
};

/** Has each call take its whole path on the replica that has its bench's link. */
@Injectable()
export class CallRouter {
  /** Nothing comes back if the link is no longer there, and then nothing was run or recorded. */
  private readonly calls: Topic<Forwarded, Returned | undefined>;

  constructor(
    private readonly path: CallPath,
    private readonly whereabouts: Whereabouts,
    private readonly peers: Peers,
    private readonly credentials: Credentials,
    private readonly audit: AuditLog,
    private readonly events: EventBus,
  ) {
    this.calls = peers.topic('call', (forwarded, _, control) => this.serve(forwarded, control));
  }

  call(caller: Caller, call: ToolCall): Promise<CallResult> {
    return this.peers.areThere ? this.route(caller, call) : this.path.call(caller, call);
  }

  private async route(caller: Caller, call: ToolCall): Promise<CallResult> {
    const madeAt = Date.now();
    for (let isCounted = false; ; isCounted = true) {
      const here = await this.path.callIfHere(caller, call, { madeAt, isCounted });
      if (!('elsewhere' in here)) return here;
      const placeNow = (): string | undefined => this.whereabouts.placeOf(here.elsewhere.bench.id);
      const place = placeNow();
      if (place === undefined || Date.now() - madeAt > LONGEST_MOVE_MS || call.cancellation.requested) break;
      const result =
        place === 'here' || place === 'moving'
          ? undefined
          : await this.forward(place, caller, call, here.elsewhere, madeAt);
      if (result) return result;
      await this.events.until(() => place === 'here' || placeNow() !== place, LOOK_AGAIN_MS);
    }
    return this.path.call(caller, call, { madeAt, isCounted: true, isOffline: true });
  }

  private async forward(
    replica: string,
    caller: Caller,
    call: ToolCall,
    target: CallTarget,
    madeAt: number,
  ): Promise<CallResult | undefined> {
    const { tool, args, patienceMs } = call;
    const sentAt = Date.now();
    const id = nextEntryId(sentAt);
    try {
      const returned = await this.calls.ask(
        replica,
        {
          tool,
          args,
          patienceMs,
          caller: this.credentials.forward(caller),
          id,
          benchId: target.bench.id,
          sentAt,
          madeAt,
        },
        call,
      );
      const error = returned?.error && new BenchgateError(returned.error.code, returned.error.message);
      return returned && ({ ...returned, target, error } as CallResult);
    } catch (thrown) {
      const { code, message } = toBenchgateError(thrown);
      if (code === 'unavailable') return undefined;
      const detail = `${message} So the call may or may not have run. Do not simply repeat it: read the device's state, or look up call ${id} in the history. If it is not there, it never ran.`;
      this.audit.note(caller, 'forward_call', {
        bench: target.bench.name,
        args: { call: id, tool },
        outcome: 'outcome_unknown',
        detail,
      });
      return { callId: id, target, error: new BenchgateError('outcome_unknown', detail) };
    }
  }

  private async serve(
    { caller, id, benchId, sentAt, madeAt, ...call }: Forwarded,
    control: CallControl,
  ): Promise<Returned | undefined> {
    // This replica was frozen, and whoever called may have given up (P3).
    if (Math.abs(Date.now() - sentAt) > LIMITS.callTransitMs) return undefined;
    const claimed = await this.credentials.forwarded(caller);
    const result = await this.path.callIfHere(
      claimed,
      { ...call, ...control },
      { id, benchId, madeAt, isCounted: true },
    );
    if ('elsewhere' in result) return undefined;
    const { error } = result;
    return { ...result, target: undefined, error: error && { code: error.code, message: error.message } };
  }
}
