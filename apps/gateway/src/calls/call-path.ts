import { Injectable } from '@nestjs/common';
import type { CallControl } from '#contracts/cancellation';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { artifactArguments } from '#rules/artifact-arguments';
import { assertValidArguments } from '#rules/schemas';
import { ArtifactAccess } from '../artifacts/artifact-access.js';
import type { AuditEntry } from '../audit/audit-entry.js';
import { AuditLog } from '../audit/audit-log.js';
import type { Target } from '../catalog/catalog.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { resultOf, type CallResult } from '../jobs/call-result.js';
import { Supervisor } from '../jobs/supervisor.js';
import { Grants } from '../links/grants.js';
import type { Link } from '../links/link.js';
import { Links } from '../links/links.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { Holds } from '../reservations/holds.js';
import { Confirmations } from './confirmations.js';

export interface ToolCall extends CallControl {
  tool: string;
  args: JsonObject;
}

/** The gateway's call path: the only code that sends a call to a bench. */
@Injectable()
export class CallPath {
  constructor(
    private readonly audit: AuditLog,
    private readonly credentials: Credentials,
    private readonly resolver: TargetResolver,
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
    const { bench: where, ...args } = call.args;
    let target: Target | undefined;
    let notice: string | undefined;
    try {
      const caller = await this.credentials.admit(claimed);
      target = this.resolver.resolve(caller, call.tool, where, (bench) => this.holds.isChosen(caller, bench));
      const { bench, device, tool } = target;
      entry.about({ bench: bench.name, device: device.name, serial: device.serial, risk: tool.risk });
      this.authorise(caller, target);
      assertValidArguments(tool.inputSchema, args);
      const artifacts = artifactArguments(tool.inputSchema, args);
      for (const sha256 of artifacts) await this.artifacts.findStored(caller, { sha256 });
      const held = await this.holds.hold(caller, target, entry.at);
      notice = held.notice;
      const link = this.links.linkTo(bench);
      if (tool.risk === 'dangerous' && caller.credential.danger !== 'allow') {
        entry.confirmedBy(await this.confirmations.redeem(caller, target, args, String(held.holdId)));
      }
      await entry.commitIntent();
      const grant = await this.grants.grant(caller, target, held, entry.id);
      // Access may have gone while the commit took its time.
      this.authorise(this.credentials.current(caller), target);
      const dispatched = { id: entry.id, caller, target, link, grant, args, artifacts };
      const result = await this.supervisor.supervise(dispatched, call, (control) =>
        dispatch(entry, dispatched, control),
      );
      return notice ? { ...result, notice } : result;
    } catch (thrown) {
      return { callId: entry.id, target, notice, error: await entry.fail(thrown) };
    }
  }

  private authorise(caller: Caller, target: Target): void {
    const { allowed, reason } = this.policy.decide(caller, target);
    if (!allowed)
      throw new BenchgateError(
        'forbidden',
        `You may not call ${target.name} on ${target.bench.name}: ${reason}.`,
      );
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
  }: { target: Target; link: Link; grant: string; args: JsonObject; artifacts: string[] },
  control: CallControl,
): Promise<CallResult> {
  const { device, tool } = target;
  const call = {
    id: entry.id,
    grant,
    device: device.name,
    serial: device.serial,
    tool: tool.name,
    arguments: JSON.stringify(args),
    madeAt: entry.at,
  };
  try {
    return resultOf(await link.dispatch(call, { timeoutMs: tool.timeoutMs, artifacts }, control), target);
  } catch (thrown) {
    return { callId: entry.id, target, error: await entry.fail(thrown), unanswered: true };
  }
}
