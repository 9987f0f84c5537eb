/** Left alone on a large machine, V8 takes 128 MB for young objects and lets the rest grow fourfold between collections. */
const HEAP_FLAGS = ['--max-semi-space-size=16', '--heap-growing-percent=30'];

/** V8 sizes its heap before any code runs, so the process starts over, with the same id and standard streams. */
export function restartWithHeapFlags(): void {
  const { execPath, execArgv, argv, env } = process;
  const isSized = /semi[-_]space[-_]size/.test([...execArgv, env.NODE_OPTIONS].join(' '));
  // Windows has no execve, and a supervisor's IPC channel would not survive it.
  if (isSized || process.platform === 'win32' || process.send) return;
  process.execve?.(execPath, [execPath, ...HEAP_FLAGS, ...execArgv, ...argv.slice(1)], env);
}
