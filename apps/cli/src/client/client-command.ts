import type { Command } from 'commander';
import { signedIn } from './api.js';
import { printResult } from './output.js';
import { askPassword } from './prompts.js';

/** What a flag does, and how its text becomes a value if it is not to stay text. */
export type Flag = string | [meaning: string, parse: (text: string, earlier: never) => unknown];

interface ClientCommand<Result, Flags> {
  /** The name and arguments, as in `add <name>`. */
  usage: string;
  summary: string;
  flags?: Record<string, Flag>;
  run(args: string[], flags: Flags): Promise<Result>;
  /** What a person reads; `--json` prints the result itself. A command that prints as it goes has none. */
  show?: (result: Result) => string;
  /** If this gives a code, the process ends with it and prints nothing. */
  exitCode?(result: Result): number | undefined;
}

export function clientCommand<Result, Flags = object>(
  parent: Command,
  declaration: ClientCommand<Result, Flags>,
): void {
  const command = parent.command(declaration.usage).description(declaration.summary);
  for (const [name, flag] of Object.entries(declaration.flags ?? {})) {
    if (typeof flag === 'string') command.option(name, flag);
    else command.option(name, flag[0], flag[1] as (text: string, earlier: unknown) => unknown);
  }
  command.option('--sign-in <name>', 'act as this person, by password, instead of with the token');
  command.option('--json', 'print the result as JSON').action(async () => {
    const { json, signIn: user, ...flags } = command.opts<{ json?: true; signIn?: string }>();
    const run = (): Promise<Result> =>
      declaration.run(command.args, (declaration.show ? flags : { ...flags, json }) as Flags);
    const result = await (user === undefined
      ? run()
      : signedIn('/session', { user, password: await askPassword(`Password for ${user}:`) }, run));
    const exitCode = declaration.exitCode?.(result);
    if (exitCode !== undefined) process.exit(exitCode);
    if (declaration.show) printResult(result, declaration.show, json);
  });
}

/** An argument as one segment of a URL's path. */
export function segment(argument = ''): string {
  return encodeURIComponent(argument.toWellFormed());
}
