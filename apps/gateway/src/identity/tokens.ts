import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import { LIMITS } from '#contracts/limits';
import { Database } from '../storage/database.js';
import type { Prisma, Token } from '../storage/generated/client.js';
import { Mirror, type Transaction } from '../storage/mirror.js';
import { hasAdminScope, type Caller } from './caller.js';
import { LastUses } from './last-uses.js';
import { assertNoStronger, type Scope } from './scope.js';
import { newSecret } from './secrets.js';
import { familiesOf, revokeFamilies } from './token-families.js';
import { userNamed } from './users.js';

export const DAY_MS = 86_400_000;
const DEFAULT_LIFETIME_MS = 30 * DAY_MS;
const LONGEST_LIFETIME_MS = 366 * DAY_MS;

export interface TokenRequest extends Partial<Scope> {
  name: string;
  /** Someone else's name; only an admin may give one. */
  user?: string;
  /** Binds the token to a command's reservation. What a bound token makes is bound too. */
  reservationId?: string;
  toolBudget?: number;
  /** The OAuth client that it stands for. */
  client?: string;
}

export type NamedToken = Token & { user: { name: string } };

const WITH_USER = { user: { select: { name: true } } } as const;

export async function storeToken(
  transaction: Transaction,
  data: Omit<Prisma.TokenUncheckedCreateInput, 'hash'>,
): Promise<{ secret: string; token: NamedToken }> {
  const { secret, hash } = newSecret(data.session ? 'session' : 'token');
  return { secret, token: await transaction.token.create({ data: { ...data, hash }, include: WITH_USER }) };
}

@Injectable()
export class Tokens {
  constructor(
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly lastUses: LastUses,
  ) {}

  /** What is not asked for is as narrow as the maker's own credential. */
  create(caller: Caller, request: TokenRequest): Promise<{ secret: string; token: NamedToken }> {
    const { name, user: owner = caller.user.name } = request;
    if (owner !== caller.user.name && !managesAccess(caller)) throw onlyAdmins();
    const ceiling = ceilingOf(caller);
    const {
      admin = false,
      readOnly = ceiling.readOnly,
      danger = ceiling.danger === 'deny' ? 'deny' : 'ask',
      benches = ceiling.benches,
      tools = ceiling.tools,
      rate = ceiling.rate,
      expiresAt = new Date(Math.min(Date.now() + DEFAULT_LIFETIME_MS, ceiling.expiresAt.getTime())),
    } = request;
    const scope = {
      admin,
      readOnly,
      danger,
      benches,
      tools,
      rate,
      expiresAt,
      toolBudget: request.toolBudget,
    };
    assertNoStronger(scope, ceiling);
    if (admin && !(benches.includes('*') && tools.includes('*'))) {
      throw new BenchgateError(
        'invalid_arguments',
        'The admin scope can change any access, so it cannot be narrowed by benches or tools.',
      );
    }
    return this.mirror.change(async (transaction) => {
      const user = await userNamed(transaction, owner);
      if (admin && user.role !== 'admin') throw new BenchgateError('forbidden', `${owner} is no admin.`);
      const parent = await transaction.token.findUniqueOrThrow({ where: { id: caller.credential.id } });
      if (
        request.reservationId &&
        !(await transaction.reservation.findFirst({ where: { id: request.reservationId, state: 'active' } }))
      )
        throw new BenchgateError('hold_ended', 'The reservation has just ended.');
      if (parent.revokedAt) throw new BenchgateError('unauthenticated', 'The token has just been revoked.');
      if (
        (await transaction.token.count({ where: { ...live(), userId: user.id } })) >= LIMITS.tokensPerUser
      ) {
        throw new BenchgateError(
          'limit_exceeded',
          `${owner} already has ${LIMITS.tokensPerUser} tokens. Revoke some.`,
        );
      }
      return storeToken(transaction, {
        ...scope,
        name,
        userId: user.id,
        client: request.client,
        reservationId: parent.reservationId ?? request.reservationId,
        parentId: parent.session ? null : parent.id,
      });
    });
  }

  /** Tokens that still work, or may be reinstated: everyone's for an admin, and otherwise the caller's. */
  async list(caller: Caller, user?: string): Promise<NamedToken[]> {
    if (user !== undefined && user !== caller.user.name && !hasAdminScope(caller)) throw onlyAdmins();
    await this.lastUses.store();
    const name = hasAdminScope(caller) ? user : caller.user.name;
    return this.database.prisma.token.findMany({
      where: { ...live(), user: { name } },
      include: WITH_USER,
      orderBy: { id: 'asc' },
    });
  }

  /** Also revokes the tokens that it made, and theirs. Resolves with all their ids. */
  revoke(caller: Caller, id: string): Promise<string[]> {
    return this.mirror.change(async (transaction) => {
      const token = await transaction.token.findUnique({ where: { id } });
      if (!token || !(token.userId === caller.user.id || hasAdminScope(caller))) {
        throw new BenchgateError('not_found', `You have no token ${id}.`);
      }
      const { credential } = caller;
      if (
        !managesAccess(caller) &&
        !credential.session &&
        !(await familiesOf(transaction, [credential.id])).includes(id)
      ) {
        throw new BenchgateError(
          'forbidden',
          'Without the admin scope a token can revoke only itself and those it made. Sign in to revoke another.',
        );
      }
      return revokeFamilies(transaction, [id]);
    });
  }
}

function managesAccess(caller: Caller): boolean {
  return hasAdminScope(caller) && !caller.credential.readOnly;
}

/** A token can pass on what it has. A person who has signed in can make whatever their role allows. */
function ceilingOf({ user, credential }: Caller): Scope {
  if (!credential.session) return credential;
  return {
    ...credential,
    danger: user.vouched ? 'allow' : 'ask',
    expiresAt: new Date(Date.now() + LONGEST_LIFETIME_MS),
  };
}

function live(): Prisma.TokenWhereInput {
  return { session: false, revokedAt: null, expiresAt: { gt: new Date() } };
}

function onlyAdmins(): BenchgateError {
  return new BenchgateError('forbidden', "Another user's tokens need the admin scope.");
}
