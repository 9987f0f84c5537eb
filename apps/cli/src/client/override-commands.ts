import type { Command } from 'commander';
import { api } from './api.js';
import { clientCommand, segment } from './client-command.js';
import { table } from './output.js';

interface Override {
  bench: string;
  device: string;
  deny: string[];
}

export function addOverrideCommands(program: Command): void {
  const override = program.command('override').description('take tools away from a device, for everyone');

  clientCommand(override, {
    usage: 'list',
    summary: 'list the overrides',
    run: async () => (await api<{ overrides: Override[] }>('GET', '/overrides')).overrides,
    show: showOverrides,
  });

  const changes = [
    ['add <bench> <device> <deny...>', 'deny bindings, script, or tools by pattern', 'POST'],
    ['remove <bench> <device> [deny...]', 'give those back, or all of them', 'DELETE'],
  ] as const;
  for (const [usage, summary, method] of changes) {
    clientCommand(override, {
      usage,
      summary,
      run: ([bench, device, ...deny]) =>
        api<Override>(
          method,
          `/overrides/${segment(bench)}/${segment(device)}`,
          deny.length > 0 ? { deny } : {},
        ),
      show: (changed) => showOverrides([changed]),
    });
  }
}

function showOverrides(overrides: Override[]): string {
  return table(
    ['BENCH', 'DEVICE', 'DENIED'],
    overrides.map(({ bench, device, deny }) => [bench, device, deny.join(', ')]),
  );
}
