import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand, segment, type Flag } from './client-command.js';
import { list, number } from './flag-values.js';
import { table } from './output.js';

interface Token {
  id: string;
  name: string;
  user: string;
  admin: boolean;
  readOnly: boolean;
  danger: string;
  benches: string[];
  tools: string[];
  expiresAt: string;
  lastUsedAt: string | null;
  client: string | null;
  suspended: boolean;
}

export const SCOPE_FLAGS: Record<string, Flag> = {
  '--tools <patterns>': ['only these tools', list],
  '--benches <patterns>': ['only these benches', list],
  '--read-only': 'only read-only tools',
  '--danger <setting>': 'dangerous tools: deny, ask (the default) or allow',
  '--expires <duration>': 'such as 12h or 90d (default: 30d)',
};

export function addTokenCommands(program: Command): void {
  const token = program.command('token').description('make, list and revoke tokens');

  clientCommand(token, {
    usage: 'create',
    summary: 'make a token, which is shown only now',
    flags: {
      '--name <name>': 'what it is for',
      '--user <name>': "whose it is; only an admin may make another's",
      ...SCOPE_FLAGS,
      '--admin': 'may manage access',
      '--rate <n>': ['at most this many requests a second', number],
      '--tool-budget <n>': ['list it at most this many tools (default 100)', number],
    },
    run: (_, flags) => api<Token & { token: string }>('POST', '/tokens', flags),
    show: (made) => `${made.token}\n\n${showTokens([made])}`,
  });

  clientCommand(token, {
    usage: 'list',
    summary: "list your working and suspended tokens, or as an admin everyone's",
    flags: { '--user <name>': "only this user's" },
    run: async (_, flags) => (await api<{ tokens: Token[] }>('GET', '/tokens', flags)).tokens,
    show: showTokens,
  });

  clientCommand(token, {
    usage: 'revoke <id>',
    summary: 'revoke a token, and all that it made',
    run: ([id]) => api<{ revoked: string[] }>('DELETE', `/tokens/${segment(id)}`),
    show: ({ revoked }) => `Revoked ${revoked.join(', ')}.`,
  });

  clientCommand(token, {
    usage: 'reinstate <ids...>',
    summary: 'let tokens that a restore suspended work again',
    run: (tokens) => api<{ suspendedUsers: string[] }>('POST', '/reinstatements', { tokens }),
    show: ({ suspendedUsers: users }) =>
      users.length > 0
        ? `Reinstated, but a token works only once its user does: benchgate user reinstate ${users.join(' ')}`
        : 'Reinstated.',
  });

  clientCommand(token, {
    usage: 'exchange',
    summary: 'buy a JWT for /mcp that lasts minutes and covers only the tools named',
    flags: {
      '--tools <patterns>': ['the tools', list],
      '--benches <patterns>': ['only these benches', list],
      '--minutes <n>': ['up to 15 (default: 5)', number],
    },
    run: (_, flags) => api<{ token: string }>('POST', '/tokens/exchange', flags),
    show: (bought) => bought.token,
  });

  clientCommand(token, {
    usage: 'rotate-key',
    summary: 'sign grants and JWTs with a new key from now on',
    run: () => api<{ kid: string }>('POST', '/signing-keys'),
    show: ({ kid }) => `Now signing with key ${kid}.`,
  });
}

function showTokens(tokens: Token[]): string {
  return table(
    ['ID', 'USER', 'NAME', 'SCOPE', 'BENCHES', 'TOOLS', 'EXPIRES', 'LAST USED'],
    tokens.map((token) => [
      token.id,
      token.user,
      token.name,
      [
        token.suspended && 'SUSPENDED',
        token.client && 'signed in',
        token.admin && 'admin',
        token.readOnly ? 'read-only' : `danger ${token.danger}`,
      ]
        .filter(Boolean)
        .join(', '),
      token.benches.join(','),
      token.tools.join(','),
      token.expiresAt,
      token.lastUsedAt ?? 'never',
    ]),
  );
}
