import { Injectable } from '@nestjs/common';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { nameSchema } from '#contracts/names';
import { GatewayConfig } from '../config.js';
import { userNamed, Users } from '../identity/users.js';
import { Database } from '../storage/database.js';
import type { User } from '../storage/generated/client.js';
import { Mirror } from '../storage/mirror.js';

const STRONGEST_FIRST = ['admin', 'engineer', 'viewer'] as const;

/** Users whom the identity provider knows. They are found by its own id for them, since a name there can change hands. */
@Injectable()
export class SsoUsers {
  constructor(
    private readonly config: GatewayConfig,
    private readonly database: Database,
    private readonly mirror: Mirror,
    private readonly users: Users,
  ) {}

  /** Adds the user, or brings their role in line with their groups. */
  async admit(claims: JsonObject): Promise<User> {
    const { BENCHGATE_OIDC_ROLES: roles = [], BENCHGATE_OIDC_GROUPS_CLAIM: groupsClaim } =
      this.config.settings;
    const ssoSubject = `${String(claims.iss)} ${String(claims.sub)}`;
    const groups: unknown[] = ['*', claims[groupsClaim]].flat();
    const role = STRONGEST_FIRST.find((each) =>
      roles.some((rule) => rule.role === each && groups.includes(rule.group)),
    );
    const known = await this.database.prisma.user.findUnique({ where: { ssoSubject } });
    if (known?.disabled)
      throw new BenchgateError('forbidden', `User ${known.name} is disabled. Ask an admin.`);
    if (!role) {
      // Without the claim it may be the provider's settings that are wrong, and not the person's groups.
      if (known && groupsClaim in claims) await this.users.update(known.name, { disabled: true });
      const cause =
        groupsClaim in claims
          ? 'None of your groups has a role here'
          : `The provider sent no "${groupsClaim}" claim`;
      throw new BenchgateError('forbidden', `${cause}. Ask an admin.`);
    }
    if (known) return known.role === role ? known : this.users.update(known.name, { role });
    const name = this.nameIn(claims);
    const awaited = await this.database.prisma.user.findUnique({
      where: { ssoSubject: awaiting(name), disabled: false },
    });
    const data = { ssoSubject, role, vouched: true };
    if (awaited) return this.users.update(name, { ...data, passwordHash: null });
    return this.users.add({ ...data, name, service: false }).catch((error: unknown) => {
      if (!(error instanceof BenchgateError) || error.code !== 'conflict') throw error;
      throw new BenchgateError(
        'conflict',
        `${error.message} If that user is you, have an admin run "benchgate user link ${name}".`,
      );
    });
  }

  /** Lets the next person who signs in with this name become this user. */
  link(name: string): Promise<User> {
    return this.mirror.change(async (transaction) => {
      const { id, service } = await userNamed(transaction, name);
      if (service) throw new BenchgateError('conflict', `${name} is a service account, and cannot sign in.`);
      await transaction.invitation.deleteMany({ where: { userId: id } });
      return transaction.user.update({ where: { id }, data: { ssoSubject: awaiting(name) } });
    });
  }

  private nameIn(claims: JsonObject): string {
    const claim = this.config.settings.BENCHGATE_OIDC_NAME_CLAIM;
    const given = claims[claim] ?? claims.email;
    const plain =
      typeof given === 'string'
        ? given
            .replace(/@.*/s, '')
            .normalize('NFD')
            .replace(/\p{M}/gu, '')
            .replace(/[^\w.-]+/g, '-')
        : '';
    const { data: name } = nameSchema.safeParse(plain);
    if (name) return name;
    throw new BenchgateError(
      'invalid_config',
      `The provider's "${claim}" claim gives no usable name. Set BENCHGATE_OIDC_NAME_CLAIM to another.`,
    );
  }
}

function awaiting(name: string): string {
  return `name ${name}`;
}
