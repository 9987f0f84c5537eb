import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Cancellation, type CallControl } from '#contracts/cancellation';
import { SLOW_CALL_MS } from '#contracts/link';
import type { Progress } from '#contracts/tools';
import { within } from '#contracts/within';
import type { CallTarget } from '../catalog/catalog.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import { GatewayConfig } from '../config.js';
import { EventBus } from '../events/event-bus.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { coversOperation } from '../identity/scope.js';
import { Benches } from '../links/benches.js';
import { Links } from '../links/links.js';
import { Whereabouts, type AtLink } from '../links/whereabouts.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { Holds } from '../reservations/holds.js';
import { Mirror } from '../storage/mirror.js';
import type { CallResult } from './call-result.js';
import { JobStore } from './job-store.js';

const REVIEW_EVERY_MS = 100;
const STORED_WITHIN_MS = 1000;
const PROGRESS_WITHIN_MS = 500;

export interface DispatchedCall {
  id: string;
  caller: Caller;
  target: CallTarget;
  /** How long its caller waits before it gets the job's id, if that is less than usual. */
  patienceMs?: number;
  /** What a sweep's or a stream's own tools call that id. */
  idName?: string;
}

interface Supervised extends DispatchedCall {
  startedAt: number;
  cancellation: Cancellation;
  /** The caller's side, until the call becomes a job. */
  waiting?: CallControl;
  answer: (result: CallResult) => void;
  progress?: Progress;
  stored?: Promise<boolean>;
}

/** Watches the calls that are out on benches: ends those whose access has gone (P6), and makes slow ones jobs. */
@Injectable()
export class Supervisor implements OnModuleDestroy {
  private readonly calls = new Map<string, Supervised>();
  private readonly adopted = new Set<
    DispatchedCall & { cancellation: Cancellation; isRunning: () => boolean }
  >();
  private readonly progressAtLink: AtLink<string, Progress | undefined>;
  private stopping = false;
  private readonly timer = setInterval(() => this.review(), REVIEW_EVERY_MS).unref();

  constructor(
    private readonly config: GatewayConfig,
    private readonly mirror: Mirror,
    private readonly credentials: Credentials,
    private readonly policy: AccessPolicy,
    private readonly resolver: TargetResolver,
    private readonly holds: Holds,
    private readonly store: JobStore,
    private readonly benches: Benches,
    links: Links,
    whereabouts: Whereabouts,
    events: EventBus,
  ) {
    this.progressAtLink = whereabouts.atLink(
      'progress',
      (benchId, id) =>
        this.calls.get(id)?.progress ?? links.anyPresence(benchId)?.link.strays.get(id)?.progress,
    );
    events.on('stopping', () => (this.stopping = true));
  }

  /** Resolves with the result of `work`, which never rejects, or with a job's id if that takes too long. */
  supervise(
    { id, caller, target, patienceMs, idName }: DispatchedCall,
    waiting: CallControl,
    work: (control: CallControl) => Promise<CallResult>,
  ): Promise<CallResult> {
    const inBackground = patienceMs === 0 && canFollowJobs(caller);
    return new Promise((answer) => {
      const cancellation = new Cancellation();
      const call: Supervised = {
        id,
        caller,
        target,
        patienceMs,
        idName,
        startedAt: Date.now(),
        cancellation,
        waiting,
        answer,
      };
      this.calls.set(id, call);
      if (waiting.cancellation.requested) cancellation.request();
      waiting.cancellation.onRequest = () => call.waiting && cancellation.request();
      const onProgress = (progress: Progress): void => {
        call.progress = progress;
        call.waiting?.onProgress?.(progress);
      };
      const start = (): Promise<CallResult> => work({ cancellation, onProgress });
      // A job is stored first, so that it can be followed and cancelled whatever becomes of this gateway.
      void (target.device ? start() : this.keep(call).then(start)).then(async (result) => {
        this.calls.delete(id);
        this.holds.callEnded(target);
        // A job runs on without its link, and its caller can follow it.
        const runsOn = !target.device && result.error && result.unanswered && canFollowJobs(caller);
        // Whoever has such a job's result asks about it next, so that is stored first.
        if (idName && !runsOn)
          return answer(
            await within(STORED_WITHIN_MS, this.store.end(result), () => undefined).then(() => result),
          );
        if (runsOn || inBackground) void this.makeJob(call).then(() => answer(result));
        else answer(result);
        const wasQuick =
          !runsOn && !inBackground && call.waiting && Date.now() - call.startedAt < SLOW_CALL_MS;
        void call.stored?.then(() =>
          wasQuick ? this.store.forget(id, target.bench.name) : this.store.end(result),
        );
      });
      if (inBackground) void this.makeJob(call);
    });
  }

  /** For a call whose answer will not come this way. */
  adopt(call: DispatchedCall, cancellation: Cancellation, isRunning: () => boolean): void {
    this.adopted.add({ ...call, cancellation, isRunning });
  }

  progressOf(id: string, bench: string): Promise<Progress | undefined> {
    const asked = this.progressAtLink(this.benches.find(bench)?.id ?? '', id).catch(() => undefined);
    return within(PROGRESS_WITHIN_MS, asked, () => undefined);
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private review(): void {
    for (const call of this.adopted) {
      if (!call.isRunning()) {
        this.adopted.delete(call);
        this.holds.callEnded(call.target);
      } else if (!this.isStillAllowed(call)) call.cancellation.interrupt();
    }
    if (this.calls.size + this.adopted.size === 0) return;
    // Access that cannot be checked is no ground for starting anything.
    if (!this.mirror.fresh)
      this.mirror
        .catchUp()
        .catch(() =>
          [...this.calls.values(), ...this.adopted].forEach(({ cancellation }) => cancellation.request()),
        );
    const now = Date.now();
    const slowSince = now - this.config.settings.BENCHGATE_JOB_AFTER_MS;
    for (const call of this.calls.values()) {
      if (!this.isStillAllowed(call)) call.cancellation.interrupt();
      const isDue =
        call.startedAt < Math.max(slowSince, now - (call.patienceMs ?? Infinity)) ||
        (this.stopping && !call.target.device);
      if (isDue && call.waiting && canFollowJobs(call.caller)) void this.makeJob(call);
    }
  }

  /** A credential that merely expires cuts nothing off. */
  private isStillAllowed({ caller, target }: DispatchedCall): boolean {
    const current = this.credentials.ifNotRevoked(caller);
    return (
      current !== undefined &&
      this.holds.isOpenTo(current, target.bench) &&
      this.policy.refusal(current, this.resolver.latest(target)) === undefined
    );
  }

  private keep(call: Supervised): Promise<boolean> {
    return (call.stored ??= this.store.create(call.id, call.caller, call.target, new Date(call.startedAt)));
  }

  /** If the job cannot be stored, the caller simply goes on waiting. */
  private async makeJob(call: Supervised): Promise<void> {
    const { id, target, idName } = call;
    if (!(await this.keep(call))) return;
    call.waiting = undefined;
    if (idName) {
      const started = { [idName]: id, job_id: id, status: 'running' };
      return call.answer({ callId: id, target, value: JSON.stringify(started) });
    }
    const next = `${target.name} is still running. Do not call it again: call get_job with this job_id for its result.`;
    call.answer({
      callId: id,
      target,
      becameJob: true,
      value: JSON.stringify({ job_id: id, state: 'running', next }),
    });
  }
}

/** A JWT covers only the tools named. Without get_job, its caller goes on waiting. */
export function canFollowJobs({ credential }: Caller): boolean {
  return coversOperation(credential, { name: 'get_job', basic: true });
}
