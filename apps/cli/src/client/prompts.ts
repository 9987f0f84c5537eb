import { text } from 'node:stream/consumers';
import { BenchgateError } from '#contracts/errors';
import { printable } from '#contracts/printable';

let pipedLines: string[] | undefined;

/** Hidden on a terminal; otherwise the next line of stdin. Never a flag, which other users could read. */
export async function askPassword(message: string): Promise<string> {
  if (process.stdin.isTTY) {
    const { default: password } = await import('@inquirer/password');
    return password({ message }, { output: process.stderr }).catch(() => process.exit(130));
  }
  pipedLines ??= (await text(process.stdin)).split(/\r?\n/);
  const line = pipedLines.shift();
  if (line) return line;
  throw new BenchgateError(
    'invalid_arguments',
    'A password is needed: type it on a terminal, or pipe it in.',
  );
}

export async function askNewPassword(what = 'New password'): Promise<string> {
  const password = await askPassword(`${what} (12 characters or more):`);
  if (!process.stdin.isTTY || password === (await askPassword('Again:'))) return password;
  throw new BenchgateError('invalid_arguments', 'The two passwords differ.');
}

/** On a terminal, shows the facts and asks. Elsewhere nobody is there to ask, and the command stands. */
export async function agrees(facts: string, question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return true;
  const { createInterface } = await import('node:readline/promises');
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  return /^y(es)?$/i.test((await terminal.question(`${printable(facts)}\n${question} [y/N] `)).trim());
}
