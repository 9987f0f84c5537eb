import { Inject, Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { AuditLog } from '../audit/audit-log.js';
import type { Caller } from '../identity/caller.js';
import { Credentials } from '../identity/credentials.js';
import { assertPermission } from '../policy/permissions.js';
import { isReadOnly, type Feature, type Operation } from './operation.js';

export const FEATURES = Symbol('features');

export type OperationResult = { callId: string } & (
  { value: object; error?: never } | { error: BenchgateError }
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

  /** Changes and refusals are always recorded; a successful read only when it was called as a tool. */
  async run(
    claimed: Caller,
    operation: Operation,
    args: JsonObject,
    { asTool }: { asTool: boolean },
  ): Promise<OperationResult> {
    const entry = this.audit.begin(claimed, operation.name, args);
    const recorded = asTool || !isReadOnly(operation);
    if (typeof args.bench === 'string') entry.about({ bench: args.bench.toLowerCase() });
    try {
      const caller = await this.credentials.recheck(claimed);
      assertPermission(caller, operation.permission);
      const input = validInput(operation, args);
      if (recorded) await entry.commitIntent();
      const value = await operation.run(caller, input);
      if (recorded) entry.end('ok');
      return { callId: entry.id, value };
    } catch (thrown) {
      return { callId: entry.id, error: await entry.fail(thrown) };
    }
  }
}

function validInput(operation: Operation, args: JsonObject): JsonObject {
  const result = operation.input.safeParse(args, {
    error: ({ input }) => (input === undefined ? 'is missing' : undefined),
  });
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `"${path.join('.')}": ${message}` : message));
  throw new BenchgateError('invalid_arguments', `${problems.join('; ')}.`);
}
