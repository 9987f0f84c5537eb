import { Command } from 'commander';
import { BenchgateError } from '#contracts/errors';
import { VERSION } from '#contracts/version';
import { addAppCommands } from './apps/app-commands.js';
import { addArtifactCommands } from './client/artifact-commands.js';
import { addAuditCommands } from './client/audit-commands.js';
import { addBenchCommands } from './client/bench-commands.js';
import { addConfirmationCommands } from './client/confirmation-commands.js';
import { addDeployCommands } from './client/deploy-commands.js';
import { addGroupCommands } from './client/group-commands.js';
import { addLoginCommands } from './client/login-commands.js';
import { printFailure } from './client/output.js';
import { addOverrideCommands } from './client/override-commands.js';
import { addPolicyCommands } from './client/policy-commands.js';
import { addReservationCommands } from './client/reservation-commands.js';
import { addScriptCommands } from './client/script-commands.js';
import { addSequenceCommands } from './client/sequence-commands.js';
import { addStopCommands } from './client/stop-commands.js';
import { addTokenCommands } from './client/token-commands.js';
import { addToolCommands } from './client/tool-commands.js';
import { addUserCommands } from './client/user-commands.js';
import { addWebhookCommands } from './client/webhook-commands.js';
import { addProfileCommands } from './instruments/profile-command.js';
import { addSimulateCommand } from './instruments/simulate-command.js';
import { addServerCommands } from './servers/server-commands.js';

export async function run(): Promise<void> {
  const program = new Command('benchgate')
    .description("One MCP URL in front of a team's lab benches.")
    .version(VERSION)
    .showHelpAfterError('(add --help for usage)');
  addServerCommands(program.commandsGroup('Servers:'));
  addDeployCommands(addAppCommands(program.commandsGroup('FrontPanel apps:')));
  addProfileCommands(program.commandsGroup('Instruments:'));
  addSimulateCommand(program);
  program.commandsGroup(
    'Client commands (they read BENCHGATE_URL and BENCHGATE_TOKEN, or what login stored):',
  );
  for (const add of [
    addLoginCommands,
    addToolCommands,
    addScriptCommands,
    addSequenceCommands,
    addStopCommands,
    addReservationCommands,
    addArtifactCommands,
    addBenchCommands,
    addUserCommands,
    addGroupCommands,
    addTokenCommands,
    addPolicyCommands,
    addOverrideCommands,
    addConfirmationCommands,
    addWebhookCommands,
    addAuditCommands,
  ])
    add(program);

  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof BenchgateError) printFailure(error, process.argv.includes('--json'));
    else console.error(error);
    process.exit(1);
  }
}
