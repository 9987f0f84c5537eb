import type { CallOutput } from '#contracts/call-output';
import type { CallControl } from '#contracts/cancellation';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import { dangerScope, toolScope } from '#contracts/grants';
import { EXECUTE_SEQUENCE, START_STREAM, START_SWEEP } from '#contracts/instruments';
import type { JsonObject, JsonText } from '#contracts/json';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import type { ToolDescriptor } from '#contracts/tools';
import { riskOfCall, switchingOf } from '#rules/call-risk';
import { assertValidArguments, validatorFor } from '#rules/schemas';
import { CallArtifacts, type ArtifactParts } from '../artifacts/call-artifacts.js';
import type { BenchDevice } from '../devices/bench-device.js';
import type { Bench } from '../devices/bench.js';
import type { HoldKeeper } from '../hold/hold-keeper.js';
import type { Journal } from '../state/journal.js';
import type { Authority } from './admit.js';

export interface DeviceCall extends CallControl {
  id: string;
  device: string;
  /** The hardware that the caller means. */
  serial: string;
  tool: string;
  args: JsonObject;
  /** On the gateway's clock. */
  madeAt: number;
  /** The job whose step this is, with the tool that started it. */
  job?: { id: string; tool: string; routine?: string };
  output?: CallOutput;
  wire: string[];
  /** On the edge's own authority, but no safe state, so it may not be dangerous. */
  isCleanup?: boolean;
}

/** For the safe state, which no caller's scope, override or hold limits, and which a full journal cannot stop. */
export const OWN_AUTHORITY = Symbol('the edge itself');

/** The edge's call path: the only code that lets a call reach a device. */
export class Executor {
  constructor(
    private readonly bench: Bench,
    private readonly keeper: HoldKeeper,
    private readonly journal: Journal,
    private readonly artifactParts: ArtifactParts,
  ) {}

  execute(authority: Authority | typeof OWN_AUTHORITY, call: DeviceCall): Promise<JsonText> {
    const device = this.bench.device(call.device);
    return device.queue.run(this.check(authority, call, device), call.cancellation, async () => {
      // Anything may have changed while the call waited its turn.
      const tool = this.check(authority, call, device);
      const isGrantedDanger = authority !== OWN_AUTHORITY && grantsDanger(authority, device, tool);
      if (authority !== OWN_AUTHORITY) {
        // Switching off is right whatever its caller believes, and whichever job has the device.
        if (switchingOf(tool, call.args) !== 'off') this.keeper.assertNoSurprise(authority, call);
        else if (device.lockedBy !== call.job?.id) this.bench.emit('switchedOff', device);
        this.journal.start(call.id, isGrantedDanger ? 'dangerous' : tool.risk);
        if (tool.risk !== 'read-only') this.keeper.noteWrite(call.job?.routine);
        if (call.job && call.job.tool !== START_STREAM && authority.write_allow)
          device.lockedBy ??= call.job.id;
      }
      device.written ||= tool.risk !== 'read-only';
      const result = this.run(
        device,
        tool,
        call,
        (authority === OWN_AUTHORITY && !call.isCleanup) ||
          isGrantedDanger ||
          tool.dangerousAtTimes === false,
      );
      if (authority === OWN_AUTHORITY || tool.risk === 'read-only' || !device.driver.settle) return result;
      return result.catch((error: unknown) => {
        device.inDoubt ||= toBenchgateError(error).code === 'outcome_unknown';
        throw error;
      });
    });
  }

  private async run(
    { driver }: BenchDevice,
    tool: ToolDescriptor,
    call: DeviceCall,
    mayBeDangerous: boolean,
  ): Promise<JsonText> {
    const { args, cancellation, onProgress, output, wire } = call;
    const artifacts = new CallArtifacts(this.artifactParts, call, tool);
    try {
      const result = await driver.call(tool.name, args, {
        cancellation,
        onProgress,
        artifacts,
        output,
        wire,
        mayBeDangerous,
      });
      assertValidResult(tool, result);
      return result;
    } finally {
      artifacts.close();
    }
  }

  private check(
    authority: Authority | typeof OWN_AUTHORITY,
    call: DeviceCall,
    device: BenchDevice,
  ): ToolDescriptor {
    assertSameHardware(call, device);
    const tool =
      authority === OWN_AUTHORITY ? device.tool(call.tool) : this.authorise(authority, call, device);
    assertValidArguments(tool.inputSchema, call.args);
    return tool;
  }

  private authorise(authority: Authority, call: DeviceCall, device: BenchDevice): ToolDescriptor {
    assertInScope(authority, call, device);
    const tool = device.permittedTool(call.tool, call.job?.tool === RUN_JAVASCRIPT);
    assertRiskGranted(authority, tool, call);
    if (riskOfCall(tool, call.args) === 'dangerous' && !grantsDanger(authority, device, tool))
      throw new BenchgateError(
        'found_dangerous',
        `This call of ${tool.name} switches an output on, and was not allowed as dangerous. Nothing was run.`,
      );
    this.keeper.assertCurrent(authority, tool.risk, call.madeAt);
    if (switchingOf(tool, call.args) !== 'off') assertNotLocked(call, device, tool);
    this.journal.assertWritable();
    return tool;
  }
}

function grantsDanger(authority: Authority, device: BenchDevice, { name, risk }: ToolDescriptor): boolean {
  if (!authority.danger_allow || risk === 'read-only') return false;
  return (
    risk === 'dangerous' || authority.tools_allow.includes(dangerScope(device.name, device.wholeOf(name)))
  );
}

function assertInScope(authority: Authority, call: DeviceCall, device: BenchDevice): void {
  const mayUseParts = call.job?.tool === START_SWEEP || call.job?.tool === EXECUTE_SEQUENCE;
  const scope = toolScope(call.device, mayUseParts ? device.wholeOf(call.tool) : call.tool);
  const isForCall = call.job ? authority.call_id === call.job.id : (authority.call_id ?? call.id) === call.id;
  if (isForCall && authority.tools_allow.includes(scope)) return;
  throw new BenchgateError(
    'invalid_grant',
    `The grant does not cover this call to ${scope}. Nothing was run.`,
  );
}

function assertSameHardware(call: DeviceCall, { descriptor }: BenchDevice): void {
  if (call.serial === descriptor.serial) return;
  throw new BenchgateError(
    'device_changed',
    `${call.device} now has serial number ${descriptor.serial}, not ${call.serial}. Nothing was run; check get_status.`,
  );
}

function assertRiskGranted(authority: Authority, { name, risk }: ToolDescriptor, { job }: DeviceCall): void {
  if (risk === 'read-only' || (authority.write_allow && (risk === 'write' || authority.danger_allow))) return;
  if (job && authority.write_allow)
    throw new BenchgateError(
      'confirmation_required',
      `${name} is dangerous and this run was not confirmed, so it was not called. A person is asked before a run whose source or arguments have the tool's name written out.`,
    );
  throw new BenchgateError(
    'invalid_grant',
    `The grant does not cover ${name}, a ${risk} tool. Nothing was run.`,
  );
}

function assertNotLocked(
  { job }: DeviceCall,
  { name, lockedBy }: BenchDevice,
  { risk }: ToolDescriptor,
): void {
  if (risk === 'read-only' || lockedBy === undefined || lockedBy === job?.id) return;
  throw new BenchgateError(
    'device_busy',
    `Job ${lockedBy} is using ${name}, and nothing else may write to it meanwhile. Nothing was run. Its user can wait for it with get_job, or end it with cancel_job.`,
  );
}

function assertValidResult({ name, outputSchema }: ToolDescriptor, result: JsonText): void {
  const problem = outputSchema && validatorFor(outputSchema)(JSON.parse(result));
  if (problem)
    throw new BenchgateError(
      'device_error',
      `${name} ran, but its result breaks its output schema: ${problem}.`,
    );
}
