import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { nameSchema } from '#contracts/names';
import { Groups } from '../policy/groups.js';
import { operation, type Feature } from './operation.js';

const named = z.strictObject({ group: nameSchema });
const membership = named.extend({ user: nameSchema });

@Injectable()
export class GroupAdmin implements Feature {
  readonly operations = [
    operation({
      name: 'list_groups',
      description: 'List groups with their members.',
      permission: 'admin',
      route: 'GET /groups',
      input: z.strictObject({}),
      output: z.object({ groups: z.array(z.object({ name: z.string(), members: z.array(z.string()) })) }),
      run: async () => ({ groups: await this.groups.list() }),
    }),
    operation({
      name: 'add_group',
      description: 'Add a group.',
      permission: 'admin',
      route: 'POST /groups',
      input: named,
      output: named,
      run: (_, input) => this.groups.add(input.group).then(() => input),
    }),
    operation({
      name: 'remove_group',
      description: 'Remove a group that no policy names.',
      permission: 'admin',
      route: 'DELETE /groups/:group',
      input: named,
      output: named,
      run: (_, input) => this.groups.remove(input.group).then(() => input),
    }),
    operation({
      name: 'join_group',
      description: 'Put a user in a group.',
      permission: 'admin',
      route: 'PUT /groups/:group/members/:user',
      input: membership,
      output: membership.extend({ roleDefault: z.boolean() }),
      run: (_, input) =>
        this.groups
          .setMembership(input.group, input.user, true)
          .then((roleDefault) => ({ ...input, roleDefault })),
    }),
    operation({
      name: 'leave_group',
      description: 'Take a user out of a group.',
      permission: 'admin',
      route: 'DELETE /groups/:group/members/:user',
      input: membership,
      output: membership.extend({ roleDefault: z.boolean() }),
      run: (_, input) =>
        this.groups
          .setMembership(input.group, input.user, false)
          .then((roleDefault) => ({ ...input, roleDefault })),
    }),
  ];

  constructor(private readonly groups: Groups) {}
}
