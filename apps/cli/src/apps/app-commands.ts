import type { Command } from 'commander';
import { printResult } from '../client/output.js';

const JSON_FLAG = ['--json', 'print the result as JSON'] as const;

interface Flags {
  json?: true;
}

/** Each command loads its code when it runs, which keeps the others quick. Returns the `app` command. */
export function addAppCommands(program: Command): Command {
  const app = program.command('app').description('write, check, pack and deploy FrontPanel apps');

  app
    .command('new <name>')
    .description('write a working app, with simulated gateware and a test, into a new folder')
    .option(...JSON_FLAG)
    .action(async (name: string, flags: Flags) => {
      const { newApp, newAppText } = await import('./new-app.js');
      printResult(await newApp(name), newAppText, flags.json);
    });

  app
    .command('check <path>')
    .description('start a folder or an .fpp on a simulated board, and report what is wrong with it')
    .option(...JSON_FLAG)
    .action(async (path: string, flags: Flags) => {
      const { checkApp, checkText } = await import('./check-app.js');
      const report = await checkApp(path);
      printResult(report, checkText, flags.json);
      if (!report.ok) process.exitCode = 1;
    });

  app
    .command('pack [folder]')
    .description("make an .fpp of an app's folder; by default, of this one")
    .option('--out <file>', 'the .fpp to write (default: KIND-VERSION.fpp, here)')
    .option(...JSON_FLAG)
    .action(async (folder: string | undefined, flags: Flags & { out?: string }) => {
      const { writePackage, packageText } = await import('./write-package.js');
      printResult(await writePackage(folder ?? '.', flags.out), packageText, flags.json);
    });

  return app;
}
