import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { parseDuration } from '#contracts/duration';
import { nameSchema, patternsSchema, textSchema } from '#contracts/names';
import { ExchangedTokens } from '../identity/exchanged-tokens.js';
import { DANGERS } from '../identity/scope.js';
import { LONGEST_JWT_MS, SigningKeys } from '../identity/signing-keys.js';
import { Suspensions } from '../identity/suspensions.js';
import { Tokens, type NamedToken, type TokenRequest } from '../identity/tokens.js';
import { idSchema, operation, type Feature } from './operation.js';

const REINSTATED_AT_ONCE = 10_000;

const scopeSchema = z.object({
  admin: z.boolean().describe('May manage access, if its user is an admin.'),
  readOnly: z.boolean(),
  danger: z.enum(DANGERS),
  benches: patternsSchema.min(1),
  tools: patternsSchema.min(1),
  rate: z.number().int().min(1).max(1_000_000).nullable().describe('Requests a second.'),
  toolBudget: z
    .number()
    .int()
    .min(1)
    .max(100_000)
    .describe('How many tools it is listed. The rest can still be called.'),
});

const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  user: z.string(),
  ...scopeSchema.shape,
  parentId: z.string().nullable(),
  client: z.string().nullable().describe('The OAuth client that it stands for.'),
  suspended: z.boolean().describe('Since a restore, until an admin reinstates it.'),
  createdAt: z.date(),
  expiresAt: z.date(),
  lastUsedAt: z.date().nullable(),
});

export const tokenRequestSchema = z.strictObject({
  name: textSchema(100).min(1),
  user: nameSchema.optional(),
  ...scopeSchema.partial().shape,
  expires: z.string().refine(parseDuration, 'use a duration such as 90m, 12h or 30d').optional(),
});

export function tokenRequestOf({ expires, ...request }: z.output<typeof tokenRequestSchema>): TokenRequest {
  return {
    ...request,
    expiresAt: expires === undefined ? undefined : new Date(Date.now() + Number(parseDuration(expires))),
  };
}

@Injectable()
export class TokenOperations implements Feature {
  readonly operations = [
    operation({
      name: 'create_token',
      description:
        'Make a token, which is shown only now. It is never stronger than the credential that makes it.',
      permission: 'user',
      route: 'POST /tokens',
      basic: true,
      input: tokenRequestSchema,
      output: z.object({ token: z.string(), ...tokenSchema.shape }),
      run: async (caller, request) => {
        const { secret, token } = await this.tokens.create(caller, tokenRequestOf(request));
        return { ...shown(token), token: secret };
      },
    }),
    operation({
      name: 'list_tokens',
      description: "List your working and suspended tokens, or as an admin everyone's.",
      permission: 'user',
      route: 'GET /tokens',
      input: z.strictObject({ user: nameSchema.optional() }),
      output: z.object({ tokens: z.array(tokenSchema) }),
      run: async (caller, { user }) => ({ tokens: (await this.tokens.list(caller, user)).map(shown) }),
    }),
    operation({
      name: 'revoke_token',
      description: 'Revoke a token, and all that it made.',
      permission: 'user',
      route: 'DELETE /tokens/:id',
      basic: true,
      input: z.strictObject({ id: idSchema }),
      output: z.object({ revoked: z.array(z.string()) }),
      run: async (caller, { id }) => ({ revoked: await this.tokens.revoke(caller, id) }),
    }),
    operation({
      name: 'reinstate',
      description: 'Let tokens and users that a restore suspended work again. A token needs its user too.',
      permission: 'admin',
      route: 'POST /reinstatements',
      input: z.strictObject({
        tokens: z.array(idSchema).max(REINSTATED_AT_ONCE).default([]),
        users: z.array(nameSchema).max(REINSTATED_AT_ONCE).default([]),
      }),
      output: z.object({
        suspendedUsers: z.array(z.string()).describe('Those of the tokens who are still suspended.'),
      }),
      run: (_, reviewed) => this.suspensions.lift(reviewed),
    }),
    operation({
      name: 'exchange_token',
      description: 'Buy a JWT for /mcp that lasts minutes and covers only the tools named.',
      permission: 'user',
      route: 'POST /tokens/exchange',
      basic: true,
      input: z.strictObject({
        tools: patternsSchema.min(1).max(50),
        benches: patternsSchema.min(1).max(20).optional(),
        minutes: z
          .number()
          .positive()
          .max(LONGEST_JWT_MS / 60_000)
          .default(5),
      }),
      output: z.object({ token: z.string(), expiresAt: z.date() }),
      run: (caller, wanted) => this.exchanged.issue(caller, wanted),
    }),
    operation({
      name: 'rotate_signing_key',
      description: 'Sign with a new key from now on. What the old one signed works until it expires.',
      permission: 'admin',
      route: 'POST /signing-keys',
      input: z.strictObject({}),
      output: z.object({ kid: z.string() }),
      run: async () => ({ kid: await this.signingKeys.rotate() }),
    }),
  ];

  constructor(
    private readonly tokens: Tokens,
    private readonly exchanged: ExchangedTokens,
    private readonly signingKeys: SigningKeys,
    private readonly suspensions: Suspensions,
  ) {}
}

function shown(token: NamedToken): z.input<typeof tokenSchema> {
  return { ...token, user: token.user.name };
}
