import { Injectable } from '@nestjs/common';
import type { CallControl } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import type { Outcome } from '#contracts/link';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import type { ToolDescriptor } from '#contracts/tools';
import { artifactArguments } from '#rules/artifact-arguments';
import { assertValidArguments } from '#rules/schemas';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import type { AuditEntry } from '../audit/audit-entry.js';
import { AuditLog } from '../audit/audit-log.js';
import { JobOwners } from '../audit/job-owners.js';
import type { CallTarget } from '../catalog/catalog.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { resultOf, type CallResult } from '../jobs/call-result.js';
import { canFollowJobs, Supervisor } from '../jobs/supervisor.js';
import type { Bench } from '../links/benches.js';
import { Grants } from '../links/grants.js';
import type { Link } from '../links/link.js';
import { Links } from '../links/links.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { Holds } from '../reservations/holds.js';
import { ScriptPlanner } from '../scripts/script-planner.js';
import { Confirmations } from './confirmations.js';

export interface ToolCall extends CallControl {
  tool: string;
  args: JsonObject;
  /** How long its caller wants to wait before it becomes a job, if that is less than usual. */
  patienceMs?: number;
}

/** The gateway's call path: the only code that sends a call to a bench. */
@Injectable()
export class CallPath {
  constructor(
    private readonly audit: AuditLog,
    private readonly owners: JobOwners,
    private readonly credentials: Credentials,
    private readonly resolver: TargetResolver,
    private readonly scripts: ScriptPlanner,
    private readonly policy: AccessPolicy,
    private readonly artifacts: ArtifactAccess,
    private readonly holds: Holds,
    private readonly links: Links,
    private readonly confirmations: Confirmations,
    private readonly grants: Grants,
    private readonly supervisor: Supervisor,
  ) {}

  async call(claimed: Caller, call: ToolCall): Promise<CallResult> {
    const entry = this.audit.begin(claimed, call.tool, call.args);
    let target: CallTarget | undefined;
    let notice: string | undefined;
    try {
      const caller = await this.credentials.admit(claimed);
      const isChosen = (bench: Bench): boolean => this.holds.isChosen(caller, bench);
      const { bench: where, ...args } = call.args;
      const script =
        call.tool === RUN_JAVASCRIPT ? await this.scripts.plan(caller, call.args, isChosen) : undefined;
      target = script?.target ?? this.resolver.resolve(caller, call.tool, where, isChosen);
      const { bench, device, tool } = target;
      entry.about({ bench: bench.name, device: device?.name, serial: device?.serial, risk: tool.risk });
      if (script) entry.setArguments(script.shown);
      this.authorise(caller, target);
      const artifacts = script?.run.artifacts ?? (await this.validate(caller, tool, args));
      const held = await this.holds.hold(caller, target, entry.at);
      notice = held.notice;
      const link = this.links.linkTo(bench);
      if (tool.risk === 'dangerous' && caller.credential.danger !== 'allow')
        entry.confirmedBy(
          await this.confirmations.redeem(caller, target, script?.shown ?? args, String(held.holdId)),
        );
      await entry.commitIntent();
      if (script) this.owners.remember(entry.intent);
      const grant = await this.grants.grant(caller, target, held, entry.id);
      // Access may have gone while the commit took its time.
      this.authorise(this.credentials.current(caller), target);
      const inBackground = script?.inBackground && canFollowJobs(caller);
      const dispatched = {
        id: entry.id,
        caller,
        target,
        link,
        grant,
        args: script?.run ?? args,
        artifacts,
        inBackground,
        patienceMs: call.patienceMs,
      };
      const result = await this.supervisor.supervise(dispatched, call, (control) =>
        dispatch(entry, dispatched, control),
      );
      return notice ? { ...result, notice } : result;
    } catch (thrown) {
      return { callId: entry.id, target, notice, error: await entry.fail(thrown) };
    }
  }

  private authorise(caller: Caller, target: CallTarget): void {
    const reason = this.policy.refusal(caller, target);
    if (reason)
      throw new BenchgateError(
        'forbidden',
        `You may not call ${target.name} on ${target.bench.name}: ${reason}.`,
      );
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
  }: { target: CallTarget; link: Link; grant: string; args: object; artifacts: string[] },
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
    madeAt: entry.at,
  };
  let answer: Promise<Outcome> | undefined;
  try {
    answer = link.dispatch(call, { timeoutMs: tool.timeoutMs, artifacts }, control);
    return resultOf(await answer, target);
  } catch (thrown) {
    return { callId: entry.id, target, error: await entry.fail(thrown), unanswered: answer && true };
  }
}
