import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import { nameSchema } from '#contracts/names';
import { Invitations } from '../identity/invitations.js';
import { Users } from '../identity/users.js';
import { SsoUsers } from '../sso/sso-users.js';
import { Role, type User } from '../storage/generated/client.js';
import { operation, type Feature } from './operation.js';

const roleSchema = z.enum(Role);
const named = z.strictObject({ user: nameSchema });
const invitationSchema = z.object({ invitation: z.string(), expiresAt: z.date() });

const userSchema = z.object({
  name: z.string(),
  role: roleSchema,
  service: z.boolean(),
  singleSignOn: z.boolean(),
  groups: z.array(z.string()),
  roleDefault: z.boolean(),
  state: z.enum(['active', 'invited', 'unvouched', 'suspended', 'disabled']),
});

@Injectable()
export class UserAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'list_users',
      description: 'List people and service accounts.',
      permission: 'admin',
      route: 'GET /users',
      input: z.strictObject({}),
      output: z.object({ users: z.array(userSchema) }),
      run: async () => ({ users: (await this.users.list()).map(shown) }),
    }),
    operation({
      name: 'add_user',
      description: 'Add a service account, or add and invite a person.',
      permission: 'admin',
      route: 'POST /users',
      input: named.extend({ role: roleSchema.default('engineer'), service: z.boolean().default(false) }),
      output: userSchema.extend(invitationSchema.partial().shape),
      run: async (caller, { user: name, role, service }) => {
        if (!service) this.invitations.assertMayInvite(caller);
        const user = shown(await this.users.add({ name, role, service }));
        return service ? user : { ...user, ...(await this.invitations.create(caller, name)) };
      },
    }),
    operation({
      name: 'invite_user',
      description: 'Make a new invitation. Resetting a password this way needs an admin who has signed in.',
      permission: 'admin',
      route: 'POST /users/:user/invitation',
      input: named,
      output: invitationSchema,
      run: (caller, { user }) => this.invitations.create(caller, user),
    }),
    operation({
      name: 'vouch_for_user',
      description: "Attest that the person, and not a token's holder, accepted the invitation.",
      permission: 'admin-person',
      route: 'POST /users/:user/vouch',
      input: named,
      output: userSchema,
      run: async (_, { user }) => {
        if (!(await this.users.named(user)).passwordHash)
          throw new BenchgateError('conflict', `${user} has not accepted an invitation.`);
        return shown(await this.users.update(user, { vouched: true }));
      },
    }),
    operation({
      name: 'link_user',
      description:
        'Let the next person who comes through single sign-on with this name become this user, whose password then goes.',
      permission: 'admin-person',
      route: 'POST /users/:user/link',
      input: named,
      output: userSchema,
      run: async (_, { user }) => shown(await this.ssoUsers.link(user)),
    }),
    operation({
      name: 'update_user',
      description: "Change a role, disable or enable a user, or switch the role's default access.",
      permission: 'admin',
      route: 'PATCH /users/:user',
      input: named.extend({
        role: roleSchema.optional(),
        disabled: z.boolean().optional(),
        roleDefault: z.boolean().optional(),
      }),
      output: userSchema,
      run: async (_, { user, ...changes }) => shown(await this.users.update(user, changes)),
    }),
    operation({
      name: 'remove_user',
      description: 'Remove a user with their tokens and policies. The name stays theirs in the history.',
      permission: 'admin',
      route: 'DELETE /users/:user',
      input: named,
      output: z.object({ name: z.string() }),
      run: (_, { user }) => this.users.remove(user),
    }),
  ];

  constructor(
    private readonly users: Users,
    private readonly invitations: Invitations,
    private readonly ssoUsers: SsoUsers,
  ) {}
}

function shown(row: User): z.input<typeof userSchema> {
  const user = { ...row, singleSignOn: row.ssoSubject !== null };
  if (user.disabled) return { ...user, state: 'disabled' };
  if (user.suspended) return { ...user, state: 'suspended' };
  if (user.service || user.vouched) return { ...user, state: 'active' };
  return { ...user, state: user.passwordHash ? 'unvouched' : 'invited' };
}
