import type { Command } from 'commander';
import { api, gatewayUrl, isSignedIn, signedIn } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { onOrOff } from './flag-values.js';
import { table } from './output.js';
import { askNewPassword, askPassword } from './prompts.js';

interface User {
  name: string;
  role: string;
  service: boolean;
  groups: string[];
  roleDefault: boolean;
  state: string;
  invitation?: string;
}

const ROLE = { '--role <role>': 'admin, engineer or viewer' };

export function addUserCommands(program: Command): void {
  const user = program.command('user').description('manage people and service accounts');
  const path = (name?: string): string => `/users/${segment(name)}`;

  clientCommand(user, {
    usage: 'list',
    summary: 'list users',
    run: async () => (await api<{ users: User[] }>('GET', '/users')).users,
    show: showUsers,
  });

  clientCommand(user, {
    usage: 'add <name>',
    summary: 'add and invite a person (an engineer by default), or add a service account',
    flags: { ...ROLE, '--service': 'an account with tokens but no password' },
    run: ([name], flags) => api<User>('POST', '/users', { user: name, ...flags }),
    show: ({ name, invitation }) =>
      invitation
        ? showInvitation({ invitation })
        : `Added ${name}. Next: benchgate token create --user ${name} --name NAME --sign-in YOUR_NAME`,
  });

  clientCommand(user, {
    usage: 'invite <name>',
    summary: 'make a new invitation; with --sign-in, this also resets a password',
    run: ([name]) => api<{ invitation: string }>('POST', `${path(name)}/invitation`),
    show: showInvitation,
  });

  clientCommand(user, {
    usage: 'accept <invitation>',
    summary: 'choose your password, and get your first token',
    run: async ([invitation]) =>
      signedIn('/invitation', { invitation, password: await askNewPassword() }, () =>
        api<{ user: string; token: string }>('POST', '/tokens', { name: 'first' }),
      ),
    show: ({ user: name, token }) =>
      `Welcome, ${name}. Your first token, shown only now:\n  export BENCHGATE_TOKEN=${token}`,
  });

  clientCommand(user, {
    usage: 'password <name>',
    summary: 'change your own password',
    run: async ([name]) => {
      const current = await askPassword('Present password:');
      const password = await askNewPassword();
      return signedIn('/session', { user: name, password: current }, () =>
        api('PUT', '/password', { current, password }),
      );
    },
    show: () => 'Changed.',
  });

  clientCommand(user, {
    usage: 'vouch <name>',
    summary: 'attest that this person accepted their invitation themselves; needs --sign-in',
    run: ([name]) => api<User>('POST', `${path(name)}/vouch`),
    show: (changed) => showUsers([changed]),
  });

  clientCommand(user, {
    usage: 'link <name>',
    summary: 'let whoever next comes through single sign-on with this name become this user; needs --sign-in',
    run: ([name]) => api<User>('POST', `${path(name)}/link`),
    show: (changed) => showUsers([changed]),
  });

  clientCommand(user, {
    usage: 'set <name>',
    summary: "change a user's role or default access",
    flags: { ...ROLE, '--role-default <on|off>': ["whether the role's default access applies", onOrOff] },
    run: ([name], flags) => api<User>('PATCH', path(name), flags),
    show: (changed) => showUsers([changed]),
  });

  for (const [verb, disabled] of [
    ['disable', true],
    ['enable', false],
  ] as const) {
    clientCommand(user, {
      usage: `${verb} <name>`,
      summary: `${verb} a user's sign-in and tokens`,
      run: ([name]) => api<User>('PATCH', path(name), { disabled }),
      show: (changed) => showUsers([changed]),
    });
  }

  clientCommand(user, {
    usage: 'reinstate <names...>',
    summary: 'let users that a restore suspended sign in again, with the passwords they had at the backup',
    run: (users) => api('POST', '/reinstatements', { users }),
    show: () => 'Reinstated. Their tokens are reinstated one by one: see "benchgate token list".',
  });

  clientCommand(user, {
    usage: 'remove <name>',
    summary: 'remove a user, with their tokens and policies',
    run: ([name]) => api<{ name: string }>('DELETE', path(name)),
    show: ({ name }) => `Removed ${name}.`,
  });
}

function showUsers(users: User[]): string {
  return table(
    ['USER', 'ROLE', 'STATE', 'ACCESS', 'GROUPS'],
    users.map(({ name, role, service, state, roleDefault, groups }) => [
      name,
      service ? `${role} (service)` : role,
      state,
      roleDefault ? 'role default' : 'policies only',
      groups.join(','),
    ]),
  );
}

function showInvitation({ invitation }: { invitation: string }): string {
  const vouching = isSignedIn()
    ? ''
    : '\nA token made this invitation. Before they can confirm a dangerous call or act as an admin, run:\n  benchgate user vouch NAME --sign-in YOUR_NAME';
  return `Send them this link, or the command. It works once, within a week:\n  ${new URL(`/invitation#${invitation}`, gatewayUrl()).href}\n  benchgate user accept ${invitation}${vouching}`;
}
