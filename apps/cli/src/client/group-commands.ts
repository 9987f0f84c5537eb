import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { table } from './output.js';

export function addGroupCommands(program: Command): void {
  const group = program.command('group').description('manage the groups that policies can name');

  clientCommand(group, {
    usage: 'list',
    summary: 'list groups with their members',
    run: async () => (await api<{ groups: { name: string; members: string[] }[] }>('GET', '/groups')).groups,
    show: (groups) =>
      table(
        ['GROUP', 'MEMBERS'],
        groups.map(({ name, members }) => [name, members.join(', ')]),
      ),
  });

  const changes = [
    ['add <group>', 'add a group', ([name]: string[]) => api('POST', '/groups', { group: name })],
    [
      'remove <group>',
      'remove a group that no policy names',
      ([name]: string[]) => api('DELETE', `/groups/${segment(name)}`),
    ],
    ['join <group> <user>', 'put a user in a group', (args: string[]) => api('PUT', memberPath(args))],
    [
      'leave <group> <user>',
      'take a user out of a group',
      (args: string[]) => api('DELETE', memberPath(args)),
    ],
  ] as const;
  for (const [usage, summary, run] of changes)
    clientCommand<unknown>(group, { usage, summary, run, show: (result) => showChange(result as Change) });
}

interface Change {
  user?: string;
  roleDefault?: boolean;
}

function showChange({ user, roleDefault }: Change): string {
  return roleDefault === false
    ? `Done. Only policies give ${String(user)} access, until "benchgate user set ${String(user)} --role-default on".`
    : 'Done.';
}

function memberPath([group, user]: string[]): string {
  return `/groups/${segment(group)}/members/${segment(user)}`;
}
