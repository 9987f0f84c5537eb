import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { labelsSchema, nameSchema, patternsSchema, textSchema } from '#contracts/names';
import { RUN_TOOL } from '#contracts/script-run';
import { RISKS } from '#contracts/tools';
import { Catalog } from '../catalog/catalog.js';
import { hasAdminScope, type Caller } from '../identity/caller.js';
import { Tokens } from '../identity/tokens.js';
import { Users } from '../identity/users.js';
import { decide, fits } from '../policy/decide.js';
import { Policies } from '../policy/policies.js';
import { Effect } from '../storage/generated/client.js';
import { idSchema, operation, type Feature } from './operation.js';

const ruleSchema = z.object({
  effect: z.enum(Effect),
  benches: patternsSchema.min(1).default(['*']),
  labels: labelsSchema.default({}),
  tools: patternsSchema.min(1).default(['*']),
  risks: z
    .array(z.enum(RISKS))
    .min(1)
    .default([...RISKS]),
  note: textSchema(200).default(''),
});

const explainInput = z.strictObject({
  tool: z.string(),
  user: nameSchema.optional().describe('Default: you, with the credential that you are using.'),
  bench: nameSchema.optional(),
  token: idSchema.optional().describe("One of the user's tokens, to take its scope into account."),
});

const decisionSchema = z.object({
  bench: z.string(),
  device: z.string(),
  risk: z.enum(RISKS),
  allowed: z.boolean(),
  reason: z.string(),
});

@Injectable()
export class PolicyAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'list_policies',
      description: 'List the policies.',
      permission: 'admin',
      route: 'GET /policies',
      input: z.strictObject({}),
      output: z.object({
        policies: z.array(
          ruleSchema.extend({ id: z.string(), user: z.string().nullable(), group: z.string().nullable() }),
        ),
      }),
      run: () => ({ policies: this.policies.all() }),
    }),
    operation({
      name: 'add_policy',
      description: 'Allow or deny tools to a user or a group. A denial that names neither is for everyone.',
      permission: 'admin',
      route: 'POST /policies',
      input: z
        .strictObject({ ...ruleSchema.shape, user: nameSchema.optional(), group: nameSchema.optional() })
        .refine(({ user, group }) => !(user && group), 'Give a user or a group, not both')
        .refine(
          ({ effect, user, group }) => effect === 'deny' || (user ?? group),
          'An allow policy needs a user or a group',
        ),
      output: z.object({
        id: z.string(),
        narrowed: z.array(z.string()).describe("The users who have just lost their role's default access."),
        fitsNow: z.number().describe('How many tools in the lab it fits at present.'),
        unmatched: z.array(z.string()).describe('Its tool patterns that fit none.'),
      }),
      run: async (_, policy) => {
        const tools = this.catalog.targets();
        // Only a denial reaches scripts as such, and only by name does it count as fitting them.
        const deniesScripts = policy.effect === 'deny' && policy.tools.includes(RUN_TOOL.name);
        const runs = deniesScripts
          ? [...new Map(tools.map((each) => [each.device, { ...each, tool: RUN_TOOL }])).values()]
          : [];
        const fitting = [...tools, ...runs].filter((target) => fits(policy, target));
        const unmatched = policy.tools.filter(
          (pattern) => !fitting.some((target) => fits({ ...policy, tools: [pattern] }, target)),
        );
        return { ...(await this.policies.add(policy)), fitsNow: fitting.length, unmatched };
      },
    }),
    operation({
      name: 'remove_policy',
      description: 'Remove a policy.',
      permission: 'admin',
      route: 'DELETE /policies/:id',
      input: z.strictObject({ id: idSchema }),
      output: z.object({ id: z.string() }),
      run: (_, input) => this.policies.remove(input.id).then(() => input),
    }),
    operation({
      name: 'explain_access',
      description:
        'Say why a user can or cannot call a tool, on each device that has it. Only an admin may ask about others.',
      permission: 'user',
      route: 'GET /policies/explain',
      basic: true,
      input: explainInput,
      output: z.object({ decisions: z.array(decisionSchema) }),
      run: async (caller, input) => ({ decisions: await this.explain(caller, input) }),
    }),
  ];

  constructor(
    private readonly policies: Policies,
    private readonly users: Users,
    private readonly tokens: Tokens,
    private readonly catalog: Catalog,
  ) {}

  private async explain(
    caller: Caller,
    { tool, bench, user: name, token }: z.output<typeof explainInput>,
  ): Promise<z.input<typeof decisionSchema>[]> {
    const admin = hasAdminScope(caller);
    if (name !== undefined && name !== caller.user.name && !admin)
      throw new BenchgateError('forbidden', 'Only an admin may ask about others.');
    const user = name === undefined ? caller.user : await this.users.named(name);
    const asked =
      token === undefined
        ? undefined
        : (await this.tokens.list(caller, user.name)).find(({ id }) => id === token);
    if (token !== undefined && !asked)
      throw new BenchgateError('not_found', `${user.name} has no working token ${token}.`);
    const scope = asked ?? (name === undefined ? caller.credential : undefined);

    const targets = this.catalog
      .targets((device) => admin || this.catalog.isVisible(caller, device))
      .filter((target) => target.name === tool && (bench ?? target.bench.name) === target.bench.name);
    if (targets.length === 0)
      throw new BenchgateError(
        'not_found',
        `No device that you can see${bench ? ` on ${bench}` : ''} has the tool ${JSON.stringify(tool)}.`,
      );
    return targets.map((target) => {
      const { allowed, reason } = decide(user, this.policies.concerning(user), scope, target);
      const asks = allowed && target.tool.risk === 'dangerous' && scope?.danger !== 'allow';
      const full = asks
        ? `${reason}; a person must confirm it, unless the token's danger setting is "allow"`
        : reason;
      return {
        bench: target.bench.name,
        device: target.device.name,
        risk: target.tool.risk,
        allowed,
        reason: full,
      };
    });
  }
}
