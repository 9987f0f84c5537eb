// Runs on a thread of its own, so that even an app that spins or blocks is watched, and dies with its edge.
import { Socket } from 'node:net';
import { workerData } from 'node:worker_threads';
import { LIFELINE_FD } from '../ipc/messages.js';

const MEMORY_CHECK_MS = 200;

const die = () => process.kill(process.pid, 'SIGKILL');
const lifeline = new Socket({ fd: LIFELINE_FD }).on('end', die).on('error', die).resume();

setInterval(() => {
  if (process.memoryUsage.rss() > Number(workerData)) lifeline.write('!');
}, MEMORY_CHECK_MS);
