import { Injectable } from '@nestjs/common';
import { cancelledBeforeStart, type CallControl } from '#contracts/cancellation';
import type { JsonObject } from '#contracts/json';
import type { Outcome } from '#contracts/link';
import type { ToolDescriptor } from '#contracts/tools';
import { artifactArguments } from '#rules/artifact-arguments';
import { assertValidArguments } from '#rules/schemas';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import type { AuditEntry } from '../audit/audit-entry.js';
import { AuditLog } from '../audit/audit-log.js';
import { JobOwners } from '../audit/job-owners.js';
import type { CallTarget } from '../catalog/catalog.js';
import type { Plan } from '../catalog/plan.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { resultOf, type CallResult } from '../jobs/call-result.js';
import { Supervisor } from '../jobs/supervisor.js';
import type { Bench } from '../links/benches.js';
import { Grants } from '../links/grants.js';
import type { Link } from '../links/link.js';
import { assertInService, Links, type Presence } from '../links/links.js';
import { Whereabouts } from '../links/whereabouts.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { Holds } from '../reservations/holds.js';
import { Confirmations } from './confirmations.js';
import { observed } from './observed.js';
import { Planners } from './planners.js';

export interface ToolCall extends CallControl {
  tool: string;
  args: JsonObject;
  /** How long its caller wants to wait before it becomes a job, if that is less than usual. */
  patienceMs?: number;
}

/** What has become of a call before it takes the path. */
interface Attempt {
  id?: string;
  /** The bench for which it was forwarded. */
  benchId?: string;
  madeAt?: number;
  /** Against the rate limit. */
  isCounted?: boolean;
  /** No replica could take it. */
  isOffline?: true;
  /** For a write that its device refused as dangerous in its present state. */
  plan?: Plan;
  notice?: string;
}

/** The bench's link is not here. Nothing was run or recorded. */
export interface Elsewhere {
  elsewhere: CallTarget;
}

/** The gateway's call path: the only code that sends a call to a bench. */
@Injectable()
export class CallPath {
  constructor(
    private readonly audit: AuditLog,
    private readonly owners: JobOwners,
    private readonly credentials: Credentials,
    private readonly planners: Planners,
    private readonly policy: AccessPolicy,
    private readonly artifacts: ArtifactAccess,
    private readonly holds: Holds,
    private readonly links: Links,
    private readonly whereabouts: Whereabouts,
    private readonly confirmations: Confirmations,
    private readonly grants: Grants,
    private readonly supervisor: Supervisor,
  ) {}

  call(claimed: Caller, call: ToolCall, attempt: Attempt = {}): Promise<CallResult> {
    return this.take(claimed, call, attempt, false) as Promise<CallResult>;
  }

  callIfHere(claimed: Caller, call: ToolCall, attempt: Attempt): Promise<CallResult | Elsewhere> {
    return this.take(claimed, call, attempt, true);
  }

  private async take(
    claimed: Caller,
    call: ToolCall,
    attempt: Attempt,
    mayLeave: boolean,
  ): Promise<CallResult | Elsewhere> {
    const entry = this.audit.begin(claimed, call.tool, call.args, attempt.id);
    const madeAt = attempt.madeAt ?? entry.at;
    let target: CallTarget | undefined;
    let presence: Presence | undefined;
    let { notice } = attempt;
    try {
      const caller = await (attempt.isCounted
        ? this.credentials.recheck(claimed)
        : this.credentials.admit(claimed));
      const isChosen = (bench: Bench): boolean => this.holds.isChosen(caller, bench);
      const plan = attempt.plan ?? (await this.planners.plan(caller, call.tool, call.args, isChosen));
      const { shown, job } = plan;
      const { bench, device, tool } = (target = plan.target);
      entry.about({ bench: bench.name, device: device?.name, serial: device?.serial, risk: tool.risk });
      if (job || target.name !== call.tool) entry.standsFor(target.name, shown);
      this.policy.assertAllowed(caller, target);
      if (
        mayLeave &&
        (this.whereabouts.placeOf(bench.id) !== 'here' || bench.id !== (attempt.benchId ?? bench.id))
      )
        return { elsewhere: target };
      presence = this.links.presence(bench);
      if (presence) presence.callers++;
      const artifacts = job ? (job.artifacts ?? []) : await this.validate(caller, tool, shown);
      if (attempt.isOffline && call.cancellation.requested) throw cancelledBeforeStart();
      if (attempt.isOffline) assertInService(bench, undefined);
      const held = await this.holds.hold(caller, target, madeAt);
      notice = held.notice ?? notice;
      const link = this.links.linkTo(bench);
      if (mayLeave && !link.takes(entry.id)) return { elsewhere: target };
      if (plan.approval) entry.confirmedBy(plan.approval);
      else if (tool.risk === 'dangerous' && caller.credential.danger !== 'allow')
        entry.confirmedBy(await this.confirmations.redeem(caller, target, shown, String(held.holdId)));
      await entry.commitIntent();
      if (job) this.owners.remember(entry.intent);
      await job?.begin?.(entry.id);
      const grant = await this.grants.grant(caller, target, held, entry.id);
      // Access may have gone while the commit took its time.
      this.policy.assertAllowed(this.credentials.current(caller), target);
      const supervised = {
        id: entry.id,
        caller,
        target,
        patienceMs: job?.answerAfterMs ?? call.patienceMs,
        idName: job?.idName,
      };
      const sent = { target, link, grant, args: job?.run ?? shown, artifacts, madeAt };
      const result = await this.supervisor.supervise(supervised, call, (control) =>
        dispatch(entry, sent, control),
      );
      // Nothing has run, so this is no repeat: the call takes the path anew, as the dangerous one that it is.
      if (result.error?.code === 'found_dangerous' && target.asDangerous)
        return await this.call(claimed, call, {
          plan: { shown, target: target.asDangerous },
          madeAt,
          notice,
          isCounted: true,
        });
      return observed(entry, notice ? { ...result, notice } : result);
    } catch (thrown) {
      return observed(entry, { callId: entry.id, target, notice, error: await entry.fail(thrown) });
    } finally {
      if (presence) presence.callers--;
    }
  }

  /** Resolves with the artifacts that the arguments name. */
  private async validate(
    caller: Caller,
    { inputSchema }: ToolDescriptor,
    args: JsonObject,
  ): Promise<string[]> {
    assertValidArguments(inputSchema, args);
    const artifacts = artifactArguments(inputSchema, args);
    for (const sha256 of artifacts) await this.artifacts.findStored(caller, { sha256 });
    return artifacts;
  }
}

/** The link appends the edge's outcome to the history, even one that comes after this has given up. */
async function dispatch(
  entry: AuditEntry,
  {
    target,
    link,
    grant,
    args,
    artifacts,
    madeAt,
  }: { target: CallTarget; link: Link; grant: string; args: object; artifacts: string[]; madeAt: number },
  control: CallControl,
): Promise<CallResult> {
  const { device, tool } = target;
  const call = {
    id: entry.id,
    grant,
    device: device?.name ?? '',
    serial: device?.serial ?? '',
    tool: tool.name,
    arguments: JSON.stringify(args),
    madeAt,
  };
  let answer: Promise<Outcome> | undefined;
  try {
    answer = link.dispatch(call, { timeoutMs: tool.timeoutMs, artifacts }, control);
    return resultOf(await answer, target);
  } catch (thrown) {
    return { callId: entry.id, target, error: await entry.fail(thrown), unanswered: answer && true };
  }
}
