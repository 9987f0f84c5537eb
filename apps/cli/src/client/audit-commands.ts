import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand } from './client-command.js';
import { table } from './output.js';

interface Entry {
  at: string;
  user: string | null;
  bench: string | null;
  tool: string;
  arguments: unknown;
  outcome: string;
  durationMs: number | null;
}

export function addAuditCommands(program: Command): void {
  const audit = program.command('audit').description('read the audit history');

  clientCommand(audit, {
    usage: 'list',
    summary: 'list entries, newest first',
    flags: { '--limit <n>': 'how many (default 50)' },
    run: async (_, flags) => (await api<{ entries: Entry[] }>('GET', '/audit', flags)).entries,
    show: (entries) =>
      table(
        ['TIME', 'USER', 'BENCH', 'TOOL', 'OUTCOME', 'MS', 'ARGUMENTS'],
        entries.map((entry) => [
          entry.at,
          entry.user,
          entry.bench,
          entry.tool,
          entry.outcome,
          entry.durationMs,
          JSON.stringify(entry.arguments),
        ]),
      ),
  });
}
