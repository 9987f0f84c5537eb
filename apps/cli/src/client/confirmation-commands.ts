import type { Command } from 'commander';
import { RUN_JAVASCRIPT, scriptLines } from '#contracts/script-run';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { list } from './flag-values.js';
import { agrees } from './prompts.js';

interface Confirmation {
  id: string;
  state: string;
  user: string;
  bench: string;
  device: string;
  serial: string;
  tool: string;
  arguments: unknown;
  tools: string[];
  expiresAt: string;
}

export function addConfirmationCommands(program: Command): void {
  const confirmation = program.command('confirmation').description('accept or refuse dangerous calls');
  const path = (id?: string): string => `/confirmations/${segment(id)}`;

  clientCommand(confirmation, {
    usage: 'list',
    summary: 'list the calls that wait for you',
    run: async () => (await api<{ confirmations: Confirmation[] }>('GET', '/confirmations')).confirmations,
    show: (pending) => pending.map(describe).join('\n\n') || 'Nothing is waiting.',
  });

  clientCommand(confirmation, {
    usage: 'accept <id>',
    summary: 'let this exact call through once; needs --sign-in',
    flags: { '--tools <patterns>': ['instead, let them call these on that bench until the hold ends', list] },
    run: async ([id], flags: { tools?: string[] }) => {
      // The id came from the caller, so the person sees what it really stands for first.
      const accepted = await agrees(
        describe(await api<Confirmation>('GET', path(id))),
        flags.tools ? `Accept every call of ${flags.tools.join(', ')} until the hold ends?` : 'Accept?',
      );
      return api<Confirmation>(
        'POST',
        `${path(id)}/${accepted ? 'accept' : 'refuse'}`,
        accepted ? flags : {},
      );
    },
    show: describe,
  });

  clientCommand(confirmation, {
    usage: 'refuse <id>',
    summary: 'refuse this call; needs --sign-in',
    run: ([id]) => api<Confirmation>('POST', `${path(id)}/refuse`),
    show: describe,
  });
}

/** The arguments are never shortened: they are what is being agreed to. */
function describe({
  id,
  state,
  user,
  bench,
  device,
  serial,
  tool,
  arguments: args,
  tools,
  expiresAt,
}: Confirmation): string {
  const until = state === 'standing' ? `for ${tools.join(', ')} until the hold ends` : `until ${expiresAt}`;
  return `${id}: ${state}, ${until}\n  ${user} on ${bench}/${device} (serial ${serial})\n  ${tool} ${argumentsText(tool, args)}`;
}

function argumentsText(tool: string, args: unknown): string {
  if (tool !== RUN_JAVASCRIPT) return JSON.stringify(args);
  const { code, ...rest } = args as { code: string };
  const lines = scriptLines(code).map((line, index) => `\n  ${String(index + 1).padStart(4)} | ${line}`);
  return JSON.stringify(rest) + lines.join('');
}
