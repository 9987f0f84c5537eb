// Stands between the edge and a stdio server. When the edge's pipe closes, however the edge ended, this
// ends the server and all that it started, even if they ignore their input.
import { spawn } from 'node:child_process';
import type { StdioServer } from '../relay-config.js';

const TERMINATE_AFTER_MS = 500;
const KILL_AFTER_MS = 1500;

const { command, args, env, cwd } = JSON.parse(process.env.BENCHGATE_RELAYED ?? '') as StdioServer;
const hasGroups = process.platform !== 'win32';
const server = spawn(command, args, {
  cwd,
  env: { ...process.env, BENCHGATE_RELAYED: undefined, ...env },
  stdio: ['pipe', 'inherit', 'inherit'],
  detached: hasGroups,
  windowsHide: true,
});

function signalAll(signal: NodeJS.Signals): void {
  try {
    if (server.pid) process.kill(hasGroups ? -server.pid : server.pid, signal);
  } catch {
    // All of them are gone already.
  }
}

function finish(report: string): void {
  signalAll('SIGKILL');
  process.stderr.write(`${report}\n`, () => process.exit());
}

function windDown(): void {
  server.stdin.end();
  setTimeout(signalAll, TERMINATE_AFTER_MS, 'SIGTERM');
  setTimeout(signalAll, KILL_AFTER_MS, 'SIGKILL');
}

server.on('error', ({ message }) => finish(`It cannot be started in ${cwd}: ${message}.`));
server.on('exit', (code, signal) => finish(`It ended with ${signal ?? `code ${String(code)}`}.`));
for (const stream of [server.stdin, process.stderr]) stream.on('error', () => undefined);
// Not piped: a server that stops reading would hide the end of the input.
process.stdin.on('data', (chunk) => server.stdin.write(chunk));
process.stdin.on('end', windDown).on('error', windDown);
process.on('SIGTERM', windDown).on('SIGHUP', windDown);
// Ctrl-C reaches this process too, and the edge may still have calls to finish.
process.on('SIGINT', () => undefined);
