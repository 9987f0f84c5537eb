import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { RISKS } from '#contracts/tools';
import { Catalog, type Target } from '../../catalog/catalog.js';
import { addressOf, TargetResolver } from '../../catalog/target-resolver.js';
import type { Caller } from '../../identity/caller.js';
import { AccessPolicy } from '../../policy/access-policy.js';
import { operation, type Feature } from '../operation.js';
import { ToolIndex } from './tool-index.js';

const commandSchema = z.object({
  tool: z.string(),
  command_name: z.string().describe('For execute_command.'),
  instrument_id: z.string().describe('The first device that has it.'),
  instrument_count: z.number().describe('How many have it. list_instruments shows those of its kind.'),
  description: z.string(),
  risk: z.enum(RISKS),
  dangerous_when: z.string().optional(),
  input_schema: z.record(z.string(), z.unknown()),
});

type Command = z.input<typeof commandSchema>;

@Injectable()
export class CommandSearch implements Feature {
  readonly operations = [
    operation({
      name: 'search_commands',
      description:
        "Find devices' tools by words in their names and descriptions, the best first, with their arguments. It also finds those that the tool list leaves out; execute_command runs them.",
      permission: 'user',
      route: 'GET /commands',
      tool: true,
      basic: true,
      input: z.strictObject({
        query: z.string().trim().min(1).max(200).describe('Such as "current limit".'),
        instrument_id: z.string().optional().describe('Default: every device.'),
        limit: z.coerce.number().int().min(1).max(50).default(10),
      }),
      output: z.object({ commands: z.array(commandSchema) }),
      run: (caller, { query, instrument_id, limit }) => {
        const index =
          instrument_id === undefined
            ? this.wholeLab()
            : new ToolIndex([...this.resolver.deviceNamed(caller, instrument_id).targets.values()]);
        return { commands: this.allowedAmong(caller, index.search(query)).take(limit).toArray() };
      },
    }),
  ];

  private indexed?: { of: Catalog['index']; tools: ToolIndex };

  constructor(
    private readonly catalog: Catalog,
    private readonly resolver: TargetResolver,
    private readonly policy: AccessPolicy,
  ) {}

  /** The catalogue has a new index after each change to a bench. */
  private wholeLab(): ToolIndex {
    const { index } = this.catalog;
    if (this.indexed?.of !== index)
      this.indexed = { of: index, tools: new ToolIndex(this.catalog.targets()) };
    return this.indexed.tools;
  }

  /** Access is decided only for as many tools as are taken. */
  private *allowedAmong(caller: Caller, found: Target[][]): Generator<Command> {
    const given = new Set<string>();
    for (const targets of found) {
      const allowed = targets.filter((target) => this.policy.allows(caller, target));
      const [first] = allowed;
      if (!first || given.has(first.name)) continue;
      given.add(first.name);
      const { name, description, risk, dangerousAtTimes, inputSchema } = first.tool;
      yield {
        tool: first.name,
        command_name: name,
        instrument_id: addressOf(first),
        instrument_count: allowed.length,
        description,
        risk,
        dangerous_when: dangerousAtTimes || undefined,
        input_schema: inputSchema,
      };
    }
  }
}
