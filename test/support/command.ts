import { spawn, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { until } from './scratch.ts';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const BENCHGATE = `${ROOT}dist/apps/cli/src/main.js`;

export type Env = Record<string, string | undefined>;

/** The built `benchgate` command in a process of its own. */
export class Command {
  stdout = '';
  stderr = '';
  readonly child: ChildProcess;
  readonly exited: Promise<number | null>;

  constructor(args: string[], env: Env = {}) {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(BENCHGATE_|DATABASE_URL)/.test(name),
    );
    this.child = spawn(process.execPath, [BENCHGATE, ...args], {
      // A developer's own login must stay out of it.
      env: { ...Object.fromEntries(inherited), XDG_CONFIG_HOME: `${ROOT}.tools/no-login`, ...env },
    });
    this.child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.exited = new Promise((resolve) => this.child.once('close', resolve));
  }

  /** The line that a server prints with `--json`. */
  async ready(): Promise<{ url: string; mcpUrl: string; caFile?: string; tokens: Record<string, string> }> {
    await until('the server', () => this.stdout.includes('\n') || this.child.exitCode !== null, 60_000);
    if (this.child.exitCode !== null) throw new Error(`The server did not start: ${this.stderr}`);
    return JSON.parse(this.stdout);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.child.kill('SIGCONT');
    this.child.kill(signal);
    return this.exited;
  }
}

export async function run(
  args: string[],
  env?: Env,
  stdin = '',
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const command = new Command(args, env);
  command.child.stdin?.on('error', () => undefined).end(stdin);
  const code = await command.exited;
  return { code, stdout: command.stdout, stderr: command.stderr };
}
