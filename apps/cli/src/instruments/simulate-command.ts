import { type Command, InvalidArgumentError, Option } from 'commander';
import { BOARD_FAULTS } from '#instruments/simulator/board';
import { PROTOCOLS } from '#instruments/simulator/responder';
import type { SimulateFlags } from './simulate.js';

export function addSimulateCommand(program: Command): void {
  program
    .command('simulate <profile...>')
    .description('serve simulated instruments on loopback, wired to one simulated board')
    .addOption(
      new Option('--protocol <protocol>', 'how they are reached').choices(PROTOCOLS).default('socket'),
    )
    .option('--port <port>', "the first one's port; the others follow it (default: free ports)", port)
    .addOption(
      new Option('--fault <fault>', 'what is wrong with the board').choices(BOARD_FAULTS).default('none'),
    )
    .option('--json', 'print the addresses as JSON')
    .action(async (profiles: string[], flags: SimulateFlags) =>
      (await import('./simulate.js')).simulate(profiles, flags),
    );
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give 0 to 65535.');
  return Number(text);
}
