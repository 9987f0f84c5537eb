import { Inject, Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { benchPartOf } from '#contracts/names';
import type { JsonObject } from '#contracts/json';
import type { Actor } from '../audit/audit-entry.js';
import { AuditLog } from '../audit/audit-log.js';
import { RepeatableRefusal } from '../audit/omissions.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { isReadOnly, operationRefusal } from '../policy/permissions.js';
import { validInput } from '../valid-input.js';
import type { Entrance, Feature, Operation, Upload } from './operation.js';

export const FEATURES = Symbol('features');

export type OperationResult<Value = unknown> = { callId: string } & (
  { value: Value; error?: never } | { error: BenchgateError }
);

/** Runs the gateway's own operations: authorise, validate, record, act. */
@Injectable()
export class Operations {
  readonly all: Operation[];

  constructor(
    @Inject(FEATURES) features: Feature[],
    private readonly credentials: Credentials,
    private readonly audit: AuditLog,
  ) {
    this.all = features.flatMap((feature) => feature.operations);
  }

  named(name: string): Operation {
    const operation = this.all.find((candidate) => candidate.name === name);
    if (!operation) throw new Error(`No feature declares ${name}.`);
    return operation;
  }

  /** Changes and refusals are always recorded; a successful read only when it was called as a tool. */
  async run(
    claimed: Caller,
    operation: Operation,
    args: JsonObject,
    { asTool, upload }: { asTool: boolean; upload?: Upload },
  ): Promise<OperationResult> {
    const entry = this.audit.begin(claimed, operation.name, operation.secretInput ? {} : args);
    const changes = !isReadOnly(operation);
    if (changes && typeof args.bench === 'string')
      entry.about({ bench: benchPartOf(args.bench.toLowerCase()) });
    try {
      const caller = operation.urgent
        ? this.credentials.current(claimed)
        : await this.credentials.admit(claimed);
      const refusal = operationRefusal(caller, operation);
      if (refusal) throw new BenchgateError('forbidden', `You may not use ${operation.name}: ${refusal}.`);
      const input = validInput(operation.input, args);
      const bench = operation.benchOf?.(caller, input);
      if (bench !== undefined) entry.about({ bench });
      if (operation.urgent) entry.appendIntent();
      else if (changes || asTool) await entry.commitIntent();
      const value = operation.output.parse(await operation.run(caller, input, entry, upload));
      if (changes || asTool) entry.end('ok', changes ? JSON.stringify(value) : undefined);
      return { callId: entry.id, value };
    } catch (thrown) {
      return { callId: entry.id, error: await entry.fail(thrown) };
    }
  }

  async enter(
    visitor: Actor & { address: string },
    entrance: Entrance,
    args: JsonObject,
  ): Promise<OperationResult<Awaited<ReturnType<Entrance['enter']>>>> {
    const entry = this.audit.begin(visitor, entrance.name, { address: visitor.address });
    try {
      const input = validInput(
        entrance.input,
        args,
        (message) => new RepeatableRefusal(entrance.name, 'invalid_arguments', message),
      );
      const value = await entrance.enter(input, { address: visitor.address, entry });
      entry.end('ok');
      return { callId: entry.id, value };
    } catch (thrown) {
      return { callId: entry.id, error: await entry.fail(thrown) };
    }
  }
}
