import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { labelsText, table } from './output.js';
import { localTime } from './reservation-text.js';
import { addUpkeepCommands } from './upkeep-commands.js';

interface Bench {
  name: string;
  state: string;
  hold?: { user: string; endsAt: string };
  waiting?: number;
  stopped?: string;
  draining?: string;
  labels: Record<string, string>;
  devices: { name: string; state: string; noSafeState?: boolean }[];
}

export function addBenchCommands(program: Command): void {
  const bench = program.command('bench').description('add, list, drain and remove benches');

  clientCommand(bench, {
    usage: 'add <name>',
    summary: 'print the line to run on the bench PC; it works once, within a day',
    flags: { '--replace': 'for a bench that has joined: shut out its present key' },
    run: ([name], flags) => api<{ command: string }>('POST', '/benches', { bench: name, ...flags }),
    show: ({ command }) => command,
  });

  clientCommand(bench, {
    usage: 'list',
    summary: 'list the benches that you can see',
    run: async () => (await api<{ benches: Bench[] }>('GET', '/benches', { limit: 10_000 })).benches,
    show: (benches) =>
      table(
        ['BENCH', 'STATE', 'HOLDER', 'WAITING', 'DEVICES', 'LABELS'],
        benches.map(({ name, state, hold, waiting, stopped, draining, devices, labels }) => [
          name,
          [state, stopped && 'stopped', draining !== undefined && 'drained'].filter(Boolean).join(', '),
          hold && `${hold.user} until ${localTime(hold.endsAt)}`,
          waiting,
          devices.map(deviceText).join(', '),
          labelsText(labels),
        ]),
      ),
  });

  clientCommand(bench, {
    usage: 'remove <name>',
    summary: 'remove a bench and cut its link; its history stays',
    run: ([name]) => api<{ bench: string }>('DELETE', `/benches/${segment(name)}`),
    show: (removed) => `Removed ${removed.bench}.`,
  });

  clientCommand(bench, {
    usage: 'clear <name>',
    summary: 'put a quarantined bench back in service',
    run: ([name]) => api<{ bench: string }>('DELETE', `/benches/${segment(name)}/quarantine`),
    show: (cleared) => `${cleared.bench} is back in service.`,
  });

  addUpkeepCommands(bench);
}

function deviceText({ name, state, noSafeState }: Bench['devices'][number]): string {
  const remarks = [state !== 'ready' && state, noSafeState && 'no safe state'].filter(Boolean);
  return remarks.length > 0 ? `${name} (${remarks.join(', ')})` : name;
}
