import type { Command } from 'commander';
import { printable } from './output.js';

interface ClientCommand<Result, Flags> {
  /** The name and arguments, as in `add <name>`. */
  usage: string;
  summary: string;
  /** Each flag with what it does. */
  flags?: Record<string, string>;
  run(args: string[], flags: Flags): Promise<Result>;
  /** What a person reads. `--json` prints the result itself. */
  show(result: Result): string;
}

export function clientCommand<Result, Flags = object>(
  parent: Command,
  declaration: ClientCommand<Result, Flags>,
): void {
  const command = parent.command(declaration.usage).description(declaration.summary);
  for (const [flag, meaning] of Object.entries(declaration.flags ?? {})) command.option(flag, meaning);
  command.option('--json', 'print the result as JSON').action(async () => {
    const { json, ...flags } = command.opts();
    const result = await declaration.run(command.args, flags as Flags);
    console.log(printable(json ? JSON.stringify(result) : declaration.show(result)));
  });
}

/** An argument as one segment of a URL's path. */
export function segment(argument = ''): string {
  return encodeURIComponent(argument.toWellFormed());
}
