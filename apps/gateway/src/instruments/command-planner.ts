import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { SEND_SCPI } from '#contracts/instruments';
import { type JsonObject } from '#contracts/json';
import { riskOfCall } from '#rules/call-risk';
import { commandMeant } from '#rules/find-command';
import { typedArguments } from '#rules/typed-arguments';
import { Catalog, type PlacedDevice, type Target } from '../catalog/catalog.js';
import { callingTool, type Plan } from '../catalog/plan.js';
import { TargetResolver } from '../catalog/target-resolver.js';
import type { Caller } from '../identity/caller.js';
import { commandInput, instrumentIdSchema, noSuchCommand, targetOf } from './command-input.js';
import { InstrumentJobPlanner } from './instrument-job-planner.js';

/** Works out which one tool of which device a call means. */
@Injectable()
export class CommandPlanner {
  readonly tools = [
    callingTool({
      name: 'execute_command',
      description:
        'Call any tool of any device by name, also one that is not in this list. It is allowed and checked as that tool is.',
      input: commandInput.extend({
        is_query: z
          .boolean()
          .optional()
          .describe('Read a property. Default: read it unless a value is given.'),
      }),
      reach: (caller, device) =>
        this.catalog
          .allowedTargets(caller, device)
          .filter((target) => !isRaw(target))
          .toArray(),
      plan: (caller, { instrument_id, command_name, parameters, is_query }) => {
        const target = targetMeant(
          this.resolver.deviceNamed(caller, instrument_id),
          command_name,
          parameters,
          is_query,
        );
        return this.planCall(caller, target, typedArguments(target.tool.inputSchema, parameters));
      },
    }),
    callingTool({
      name: SEND_SCPI,
      description:
        "Send one line of raw SCPI to an instrument, past its profile's ranges. Prefer a typed tool. (destructive)",
      input: z.strictObject({
        instrument_id: instrumentIdSchema,
        scpi_command: z
          .string()
          .trim()
          .regex(/^[ -~]+$/, 'must be one line of ASCII'),
        expect_reply: z.boolean().optional().describe('For a query that has no "?".'),
      }),
      reach: (caller, device) => this.catalog.allowedTargets(caller, device).filter(isRaw).toArray(),
      plan: (caller, { instrument_id, ...args }) => {
        const { targets, device } = this.resolver.deviceNamed(caller, instrument_id);
        const target = targets.values().find(isRaw);
        if (target) return { target, shown: args };
        const why = device.instrument
          ? 'it has "limits" in bench.yaml, and no "allowRawScpi: true"'
          : 'it is no instrument';
        throw new BenchgateError(
          'forbidden',
          `${device.name} takes no raw SCPI: ${why}. Use its typed tools.`,
        );
      },
    }),
  ];

  constructor(
    private readonly resolver: TargetResolver,
    private readonly catalog: Catalog,
    private readonly jobs: InstrumentJobPlanner,
  ) {}

  planCall(caller: Caller, target: Target, args: JsonObject): Plan {
    if (target.tool.sequence) return this.jobs.planSequence(caller, target, args);
    const isRaised = target.asDangerous && riskOfCall(target.tool, args) === 'dangerous';
    return { target: isRaised ? (target.asDangerous ?? target) : target, shown: args };
  }
}

function isRaw({ device, tool }: Target): boolean {
  return device.instrument !== undefined && tool.name === SEND_SCPI;
}

function targetMeant(placed: PlacedDevice, name: string, parameters: JsonObject, isQuery?: boolean): Target {
  const target = targetOf(placed, commandMeant(placed.device, name, parameters, isQuery));
  if (!target) throw noSuchCommand(placed, name);
  // A client that denies its AI the tool send_scpi means this too.
  if (isRaw(target))
    throw new BenchgateError('invalid_arguments', 'Raw SCPI goes through the tool send_scpi.');
  if (isQuery && !target.tool.reading && target.tool.risk !== 'read-only')
    throw new BenchgateError(
      'invalid_arguments',
      `${name} is no query and cannot be read, so nothing was run.`,
    );
  return target;
}
