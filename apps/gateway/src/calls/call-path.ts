import { Injectable } from '@nestjs/common';
import { BenchgateError, toErrorCode } from '#contracts/errors';
import type { JsonObject, JsonText } from '#contracts/json';
import type { Outcome } from '#contracts/link';
import { assertValidArguments } from '#rules/schemas';
import { AuditLog } from '../audit/audit-log.js';
import type { Target } from '../catalog/catalog.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { Grants } from '../links/grants.js';
import type { CallControl } from '../links/link.js';
import { Links } from '../links/links.js';
import { AccessPolicy } from '../policy/access-policy.js';

export interface ToolCall extends CallControl {
  tool: string;
  args: JsonObject;
}

/** A refusal is a result too: it has an id in the history, and perhaps a bench. */
export type CallResult = { callId: string; target?: Target } & (
  { value: JsonText; error?: never } | { error: BenchgateError }
);

/** The gateway's call path: the only code that sends a call to a bench. */
@Injectable()
export class CallPath {
  constructor(
    private readonly audit: AuditLog,
    private readonly credentials: Credentials,
    private readonly resolver: TargetResolver,
    private readonly policy: AccessPolicy,
    private readonly links: Links,
    private readonly grants: Grants,
  ) {}

  async call(claimed: Caller, call: ToolCall): Promise<CallResult> {
    const entry = this.audit.begin(claimed, call.tool, call.args);
    const { bench: where, ...args } = call.args;
    let target: Target | undefined;
    try {
      const caller = await this.credentials.recheck(claimed);
      target = this.resolver.resolve(caller, call.tool, where);
      const { bench, device, tool } = target;
      entry.about({ bench: bench.name, device: device.name, serial: device.serial, risk: tool.risk });
      this.authorise(caller, target);
      assertValidArguments(tool.inputSchema, args);
      const link = this.links.linkTo(bench);
      assertConfirmed(caller, target);
      await entry.commitIntent();
      const grant = await this.grants.grant(caller, target, entry.id);
      const sent = {
        id: entry.id,
        grant,
        device: device.name,
        serial: device.serial,
        tool: tool.name,
        arguments: JSON.stringify(args),
      };
      // The link appends the edge's outcome to the history, even one that comes after this call has given up.
      return resultOf(await link.dispatch(sent, tool.timeoutMs, call), target);
    } catch (thrown) {
      return { callId: entry.id, target, error: await entry.fail(thrown) };
    }
  }

  private authorise(caller: Caller, target: Target): void {
    const reason = this.policy.refusal(caller, target);
    if (reason)
      throw new BenchgateError(
        'forbidden',
        `You may not call ${target.name} on ${target.bench.name}: ${reason}.`,
      );
  }
}

function assertConfirmed({ credential }: Caller, { name, tool }: Target): void {
  if (tool.risk !== 'dangerous' || credential.danger === 'allow') return;
  throw new BenchgateError(
    'confirmation_required',
    `${name} is dangerous, and needs a token whose danger setting is "allow".`,
  );
}

function resultOf({ callId, code, text }: Outcome, target: Target): CallResult {
  return code === 'ok'
    ? { callId, target, value: text }
    : { callId, target, error: new BenchgateError(toErrorCode(code), text) };
}
