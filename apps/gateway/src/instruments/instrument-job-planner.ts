import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import {
  EXECUTE_SEQUENCE,
  getterOf,
  START_STREAM,
  START_SWEEP,
  toolOfSequence,
  type InstrumentRun,
  type StreamRun,
  type SweepRun,
} from '#contracts/instruments';
import { isJsonObject, propertiesOf, type JsonObject } from '#contracts/json';
import { LIMITS } from '#contracts/limits';
import { highestRisk } from '#rules/call-risk';
import { assertValidArguments } from '#rules/schemas';
import { typedArguments } from '#rules/typed-arguments';
import { Catalog, type PlacedDevice, type Target } from '../catalog/catalog.js';
import { callingTool, jobTool, type Plan, type PlannedJob } from '../catalog/plan.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { AccessPolicy } from '../policy/access-policy.js';
import {
  commandInput,
  findTarget,
  instrumentIdSchema,
  noSuchCommand,
  parametersSchema,
} from './command-input.js';

/** Long enough for a refusal by the edge or the instrument to be the answer. */
const STARTED_AFTER_MS = 300;
const USUAL_SWEEP_MS = 10 * 60_000;
const ENDLESS_STREAM_MS = 60 * 60_000;

/** Works out what a sweep, a stream or a profile's sequence may call. */
@Injectable()
export class InstrumentJobPlanner {
  readonly tools = [
    callingTool({
      name: START_SWEEP,
      description:
        'Ramp a setting from its present value to a target. It answers with a sweep_id and goes on by itself: follow it with get_sweep_status. Meanwhile the instrument takes no other write but switching off.',
      input: commandInput.extend({
        target_value: z.number(),
        sweep_rate: z
          .number()
          .positive()
          .describe("Units a second, or the profile's unit if the instrument ramps by itself."),
        timeout_ms: z
          .int()
          .min(1)
          .max(LIMITS.maxJobMs)
          .optional()
          .describe('It is stopped after this long. Default: 10 minutes at most.'),
      }),
      reach: (caller, device) =>
        this.catalog
          .allowedTargets(caller, device)
          .filter(({ tool }) => tool.sweep)
          .toArray(),
      plan: (caller, { instrument_id, command_name, parameters, target_value, sweep_rate, timeout_ms }) => {
        const placed = this.resolver.deviceNamed(caller, instrument_id);
        const target = this.allowed(caller, placed, command_name);
        const { sweep, inputSchema, name } = target.tool;
        if (!sweep)
          throw new BenchgateError(
            'invalid_arguments',
            `${name} cannot be swept: that takes a number which can be read back, or a "sweep" in its profile.`,
          );
        const given = { ...parameters, [sweep.argument]: target_value, ...(sweep.ramp && { sweep_rate }) };
        const args = validArguments(sweep.ramp ?? target.tool, given);
        const property = propertiesOf(inputSchema)[sweep.argument];
        const { minimum, maximum, 'x-unit': unit } = isJsonObject(property) ? property : {};
        const farthest = Math.max(target_value - Number(minimum), Number(maximum) - target_value);
        const longestMs = sweep.ramp
          ? NaN
          : Math.ceil((2000 * farthest) / sweep_rate) + LIMITS.defaultToolTimeoutMs;
        const timeoutMs = timeout_ms ?? Math.min(longestMs || Infinity, USUAL_SWEEP_MS);
        const onlyLowers = target_value === 0 && /^[mu]?[VA]$/.test(String(unit));
        const steps = [
          onlyLowers ? target : this.catalog.atItsRiskiest(caller, target),
          ...(sweep.read ? [this.allowed(caller, placed, sweep.read)] : []),
        ];
        const run: SweepRun = { ...runOf(caller, target, args, timeoutMs), sweepRate: sweep_rate };
        return planOf(
          START_SWEEP,
          [target, ...steps],
          { run, answerAfterMs: STARTED_AFTER_MS, idName: 'sweep_id' },
          { sweep_rate },
        );
      },
    }),
    callingTool({
      name: START_STREAM,
      description:
        'Take a reading again and again. Each sample is a progress notification, and a row of an artifact that read_artifact can plot, also while it runs.',
      input: commandInput.extend({
        interval_ms: z.int().min(10).max(LIMITS.maxJobMs).default(500),
        duration_ms: z
          .int()
          .min(0)
          .max(LIMITS.maxJobMs)
          .default(30_000)
          .describe('0 runs until stop_stream, for an hour at most, and answers at once.'),
        background: z.boolean().optional().describe('Answer at once with the stream_id.'),
      }),
      reach: (caller, device) => this.catalog.allowedTargets(caller, device).filter(isStreamable).toArray(),
      plan: (caller, { instrument_id, command_name, parameters, interval_ms, duration_ms, background }) => {
        const placed = this.resolver.deviceNamed(caller, instrument_id);
        const getter = findTarget(placed, getterOf(command_name));
        const target = this.allowed(caller, placed, getter?.tool.name ?? command_name);
        if (!isStreamable(target))
          throw new BenchgateError(
            'invalid_arguments',
            `${target.tool.name} is not a reading that its profile calls "streamable".`,
          );
        const durationMs = duration_ms || ENDLESS_STREAM_MS;
        const run: StreamRun = {
          ...runOf(
            caller,
            target,
            validArguments(target.tool, parameters),
            durationMs + target.tool.timeoutMs,
          ),
          intervalMs: interval_ms,
          durationMs,
        };
        const answerAfterMs = background || duration_ms === 0 ? STARTED_AFTER_MS : undefined;
        return planOf(
          START_STREAM,
          [target],
          { run, answerAfterMs, idName: 'stream_id' },
          { interval_ms, duration_ms },
        );
      },
    }),
    callingTool({
      name: EXECUTE_SEQUENCE,
      description:
        "Run a sequence from an instrument's profile. If a step fails, the instrument is put in its safe state.",
      input: z.strictObject({
        instrument_id: instrumentIdSchema,
        sequence_name: z.string().max(200),
        parameters: parametersSchema,
      }),
      reach: (caller, device) =>
        this.catalog
          .allowedTargets(caller, device)
          .filter(({ tool }) => tool.sequence)
          .toArray(),
      plan: (caller, { instrument_id, sequence_name, parameters }) => {
        const placed = this.resolver.deviceNamed(caller, instrument_id);
        const target = findTarget(placed, toolOfSequence(sequence_name)) ?? findTarget(placed, sequence_name);
        if (!target?.tool.sequence) throw noSuchCommand(placed, toolOfSequence(sequence_name));
        return this.planSequence(caller, target, typedArguments(target.tool.inputSchema, parameters));
      },
    }),
  ];

  constructor(
    private readonly resolver: TargetResolver,
    private readonly catalog: Catalog,
    private readonly policy: AccessPolicy,
  ) {}

  /** Its caller needs the right to each tool that it calls, and not only to the sequence. */
  planSequence(caller: Caller, target: Target, args: JsonObject): Plan {
    const { bench, device, tool } = target;
    this.policy.assertAllowed(caller, target);
    assertValidArguments(tool.inputSchema, args);
    const called = new Set(tool.sequence?.steps.map((step) => step.tool));
    const steps = this.catalog
      .devicesOn(bench)
      .flatMap(({ targets }) => [...targets.values()])
      .filter((step) => step.device === device && called.has(step.tool.name));
    const granted = [target, ...steps].map((step) =>
      tool.dangerousAtTimes ? this.catalog.atItsRiskiest(caller, step) : step,
    );
    return planOf(EXECUTE_SEQUENCE, [target, ...granted], {
      run: runOf(caller, target, args, tool.timeoutMs),
    });
  }

  private allowed(caller: Caller, placed: PlacedDevice, name: string): Target {
    const target = findTarget(placed, name);
    if (!target) throw noSuchCommand(placed, name);
    this.policy.assertAllowed(caller, target);
    return target;
  }
}

function isStreamable({ tool }: Target): boolean {
  return tool.reading?.streamable === true && !tool.reading.waveform;
}

function validArguments({ inputSchema }: { inputSchema: JsonObject }, given: JsonObject): JsonObject {
  const args = typedArguments(inputSchema, given);
  assertValidArguments(inputSchema, args);
  return args;
}

function runOf(
  { credential }: Caller,
  { device, tool }: Target,
  args: JsonObject,
  timeoutMs: number,
): InstrumentRun {
  return {
    device: device.name,
    serial: device.serial,
    tool: tool.name,
    args,
    timeoutMs,
    rate: credential.rate ?? undefined,
  };
}

function planOf(
  name: string,
  steps: [Target, ...Target[]],
  job: PlannedJob & { run: InstrumentRun },
  more: JsonObject = {},
): Plan {
  const [{ bench }] = steps;
  const { device, tool, args, timeoutMs } = job.run;
  return {
    target: { name, bench, tool: jobTool(name, highestRisk(steps), timeoutMs), steps: [...new Set(steps)] },
    shown: {
      instrument_id: `${bench.name}/${device}`,
      command_name: tool,
      parameters: args,
      ...more,
      timeout_ms: timeoutMs,
    },
    job,
  };
}
