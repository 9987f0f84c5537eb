import { Socket } from 'node:net';
import { workerData } from 'node:worker_threads';
import { die, LIFELINE_FD, type MemoryWatch } from './lifeline.js';

const { limitBytes, everyMs } = workerData as MemoryWatch;
const lifeline = new Socket({ fd: LIFELINE_FD }).on('end', die).on('error', die).resume();

setInterval(() => {
  if (process.memoryUsage.rss() > limitBytes) lifeline.write('!');
}, everyMs);
