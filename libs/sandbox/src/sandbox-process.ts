import { spawn } from 'node:child_process';
import { addAbortListener } from 'node:events';
import { createRequire } from 'node:module';
import { constants, setPriority } from 'node:os';
import { dirname } from 'node:path';
import { BenchgateError, messageOf } from '#contracts/errors';
import { LIFELINE_FD } from '#contracts/lifeline';
import { LIMITS, SCRIPT_LIMITS } from '#contracts/limits';
import { packagePath } from '#contracts/package-path';
import { asLine, MessageReader, type FromSandbox, type Message, type ToSandbox } from './messages.js';

const READY_WITHIN_MS = 10_000;
const ENTRY = packagePath('dist/libs/sandbox/src/isolate/main.js');

/** A process that runs one script after another, as the edge sees it. Nothing that it says is trusted. */
export class SandboxProcess {
  /** Both are set by the run that has it. */
  onMessage?: (message: Message<FromSandbox>) => void;
  onEnd?: (reason: string) => void;
  private readonly child = spawn(process.execPath, [...nodeFlags(), ENTRY], {
    env: {},
    stdio: ['pipe', 'pipe', 'pipe', 'ignore', 'pipe'],
    // Out of reach of the terminal's Ctrl-C, so that the edge can say why a run ended.
    detached: true,
    windowsHide: true,
  });
  private readiness = Promise.withResolvers<undefined>();
  private endReason?: string;
  private complaints = '';

  constructor() {
    const { child } = this;
    const reader = new MessageReader<FromSandbox>(LIMITS.resultBytes + 100);
    child.stdout?.on('data', (chunk: Buffer) => {
      try {
        for (const message of reader.read(chunk)) {
          if (message[0] === 'ready') this.readiness.resolve(undefined);
          else this.onMessage?.(message);
        }
      } catch (error) {
        this.kill(`it broke the protocol: ${messageOf(error)}`);
      }
    });
    child.stderr?.on(
      'data',
      (chunk: Buffer) => (this.complaints = (this.complaints + String(chunk)).slice(0, 2000)),
    );
    child.stdio[LIFELINE_FD]?.on('data', () => this.onMessage?.(['memory', 0, 'null']));
    for (const pipe of child.stdio) pipe?.on('error', () => undefined);
    child.on('error', (error) => this.kill(error.message));
    child.on('close', (code, signal) => {
      // V8 aborts when it cannot allocate.
      if (/out of memory|OOM|invalid (array|table) (length|size)/i.test(this.complaints))
        this.onMessage?.(['memory', 0, 'null']);
      this.kill(`it ended with ${String(signal ?? code)}. ${this.complaints}`.trim());
    });
    // A script that spins must not slow the apps down.
    if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  }

  /** Resolves once it has a fresh isolate, for one run. A run that is ended meanwhile gives its place up at once. */
  async take(signal: AbortSignal): Promise<void> {
    const deadline = setTimeout(() => this.kill('it did not start in time'), READY_WITHIN_MS);
    const aborting = addAbortListener(signal, () => this.kill());
    await this.readiness.promise;
    clearTimeout(deadline);
    aborting[Symbol.dispose]();
    if (this.endReason !== undefined) {
      signal.throwIfAborted();
      throw new BenchgateError(
        'unavailable',
        `Nothing was run, because the bench's sandbox failed: ${this.endReason}`,
      );
    }
    this.readiness = Promise.withResolvers();
  }

  /** What waits here for a script that does not read it counts as the script's memory. */
  send(message: Message<ToSandbox>, onSent?: () => void): void {
    const { stdin } = this.child;
    stdin?.write(asLine(...message), onSent);
    if (Number(stdin?.writableLength) > SCRIPT_LIMITS.memoryMb * 2 ** 20)
      this.onMessage?.(['memory', 0, 'null']);
  }

  kill(reason = 'it was closed'): void {
    if (this.endReason !== undefined) return;
    this.endReason = reason;
    this.child.kill('SIGKILL');
    this.readiness.resolve(undefined);
    this.onEnd?.(reason);
  }
}

/** Behind the isolate stands Node's permission model: the process reads only its own code, and writes nothing. */
function nodeFlags(): string[] {
  const addon = createRequire(import.meta.url).resolve('isolated-vm');
  const folders = [addon, createRequire(addon).resolve('node-gyp-build')].map(dirname);
  const readable = [...folders, packagePath('dist'), packagePath('package.json'), '/etc/alpine-release'];
  return [
    '--no-node-snapshot',
    '--no-warnings',
    '--permission',
    '--allow-addons',
    '--allow-worker',
    ...readable.map((path) => `--allow-fs-read=${path}`),
  ];
}
