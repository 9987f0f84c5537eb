import { Worker } from 'node:worker_threads';

/** A pipe to the edge. A byte on it says that the process is over its memory limit. */
export const LIFELINE_FD = 4;

export interface MemoryWatch {
  limitBytes: number;
  everyMs: number;
}

/** For a child of the edge: even if it spins or blocks, its memory is watched and it dies with its edge. */
export function startLifeline(workerData: MemoryWatch): void {
  // Left to itself, a worker would open this process's stdout as a stream.
  new Worker(new URL('lifeline-thread.js', import.meta.url), {
    workerData,
    stdout: true,
    stderr: true,
  }).unref();
}

export function die(): void {
  process.kill(process.pid, 'SIGKILL');
}
