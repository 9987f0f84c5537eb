import type { Command } from 'commander';
import { BenchgateError } from '#contracts/errors';
import { api } from './api.js';
import { clientCommand } from './client-command.js';
import type { LoginFlags } from './login/log-in.js';
import { tell } from './output.js';
import { forgetLogin, LOGIN_FILE, storedLogin } from './stored-login.js';
import { SCOPE_FLAGS } from './token-commands.js';

/** Their libraries are loaded only to run one, which keeps the other commands quick. */
export function addLoginCommands(program: Command): void {
  clientCommand(program, {
    usage: 'login [url]',
    summary: 'sign in through the browser, and remember the gateway and a token',
    flags: {
      '--fingerprint <sha256>': "that of the gateway's own CA, which is then trusted",
      '--password <name>': "without a browser: by this user's password",
      '--admin': 'with --password: give the token the admin scope',
      '--token': 'without a browser: paste a token, or pipe it in',
      '--no-launch': 'print the address, and open no browser',
    },
    run: async ([url], flags: LoginFlags) => {
      for (const name of ['BENCHGATE_URL', 'BENCHGATE_TOKEN'])
        if (process.env[name]) tell(`${name} is set, and comes before what is stored.`);
      return (await import('./login/log-in.js')).logIn(url, flags);
    },
    show: ({ url, user }) => `Logged in to ${url} as ${user}. The token is in ${LOGIN_FILE}.`,
  });

  clientCommand(program, {
    usage: 'logout',
    summary: 'revoke the stored token, and those that it made, and forget it',
    run: logOut,
    show: ({ url }) => `Logged out of ${url}.`,
  });

  clientCommand(program, {
    usage: 'connect <client>',
    summary:
      'print the configuration for claude-code, claude-desktop, cursor, vscode, codex, gemini or a prompt',
    flags: { '--oauth': 'make no token; the client signs in through the browser', ...SCOPE_FLAGS },
    run: async ([client], flags) =>
      (await import('./login/connect-client.js')).connectClient(String(client), flags),
    show: ({ configuration }) => configuration,
  });

  program
    .command('stdio')
    .description('be a local MCP server that passes everything to the gateway')
    .action(async () => (await import('./login/stdio-bridge.js')).bridgeStdio());
}

async function logOut(): Promise<{ url: string }> {
  const { url, token, tokenId } = storedLogin() ?? {};
  if (url === undefined) throw new BenchgateError('not_found', 'You are not logged in.');
  process.env.BENCHGATE_URL = url;
  try {
    await api('DELETE', `/tokens/${String(tokenId)}`, {}, { token });
  } catch (error) {
    if (!(error instanceof BenchgateError) || error.code !== 'unauthenticated') throw error;
    tell(
      `Token ${String(tokenId)} is forgotten here, but this did not revoke it. The gateway said: ${error.message}`,
    );
  }
  forgetLogin();
  return { url };
}
