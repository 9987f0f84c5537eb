import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Invitations } from '../identity/invitations.js';
import { newPasswordSchema } from '../identity/passwords.js';
import { SignIns } from '../identity/sign-ins.js';
import { Tokens } from '../identity/tokens.js';
import { entrance, operation, type Feature } from './operation.js';

const signedIn = z.object({ user: z.string(), expiresAt: z.date() });

@Injectable()
export class SigningIn implements Feature {
  readonly entrances = [
    entrance({
      name: 'sign_in',
      description: 'Sign in. The session comes as a cookie.',
      permission: 'public',
      route: 'POST /session',
      input: z.strictObject({ user: z.string().max(256), password: z.string().max(256) }),
      output: signedIn,
      enter: async ({ user: name, password }, { address, entry }) => {
        const claimed = await this.signIns.find(name);
        if (claimed) entry.by(claimed.name);
        const user = await this.signIns.checkPassword(claimed, { name, password, address });
        await entry.commitIntent();
        return { user: user.name, session: await this.signIns.open(user) };
      },
    }),
    entrance({
      name: 'accept_invitation',
      description: 'Choose a password, and sign in.',
      permission: 'public',
      route: 'POST /invitation',
      input: z.strictObject({ invitation: z.string().trim(), password: newPasswordSchema }),
      output: signedIn,
      enter: async ({ invitation, password }, { entry }) => {
        entry.by((await this.invitations.invitee(invitation)).name);
        await entry.commitIntent();
        const user = await this.invitations.accept(invitation, password);
        return { user: user.name, session: await this.signIns.open(user) };
      },
    }),
  ];

  readonly operations = [
    operation({
      name: 'sign_out',
      description: 'End this session.',
      permission: 'signed-in',
      route: 'DELETE /session',
      input: z.strictObject({}),
      output: z.object({}),
      run: (caller) => this.tokens.revoke(caller, caller.credential.id).then(() => ({})),
    }),
    operation({
      name: 'change_password',
      description: 'Change your password. All your sessions end.',
      permission: 'signed-in',
      route: 'PUT /password',
      secretInput: true,
      input: z.strictObject({ current: z.string().max(256), password: newPasswordSchema }),
      output: z.object({}),
      run: (caller, { current, password }) =>
        this.signIns.changePassword(caller, current, password).then(() => ({})),
    }),
  ];

  constructor(
    private readonly signIns: SignIns,
    private readonly invitations: Invitations,
    private readonly tokens: Tokens,
  ) {}
}
