import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand } from './client-command.js';

export function addStopCommands(program: Command): void {
  clientCommand(program, {
    usage: 'stop [bench]',
    summary: 'stop a bench now and make it safe, until a person resumes it',
    flags: { '--reason <text>': 'shown to its holder', '--once': 'let writes go on afterwards' },
    run: async ([bench], { reason, once }: { reason?: string; once?: true }) => {
      const result = await api<{ safe: boolean; next: string }>('POST', '/stop', {
        bench,
        reason,
        until_resumed: !once,
      });
      if (!result.safe) process.exitCode = 1;
      return result;
    },
    show: ({ next }) => next,
  });

  clientCommand(program, {
    usage: 'resume <bench>',
    summary: 'allow writes again after a Stop; needs --sign-in',
    run: ([bench]) => api<{ bench: string }>('POST', '/resume', { bench }),
    show: ({ bench }) => `${bench} takes writes again.`,
  });
}
