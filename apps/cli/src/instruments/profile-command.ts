import type { Command } from 'commander';
import { printResult } from '../client/output.js';

/** Each command loads its code when it runs, which keeps the others quick. Returns the `profile` command. */
export function addProfileCommands(program: Command): Command {
  const profile = program.command('profile').description('check instrument profiles');

  profile
    .command('check <files...>')
    .description('read profiles, or folders of them, and report what is left out and why')
    .option('--json', 'print the result as JSON')
    .action(async (paths: string[], flags: { json?: true }) => {
      const { checkProfiles, checkText } = await import('./check-profiles.js');
      const report = await checkProfiles(paths);
      printResult(report, checkText, flags.json);
      if (!report.ok) process.exitCode = 1;
    });

  return profile;
}
