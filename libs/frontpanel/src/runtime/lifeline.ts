// Runs on a thread of its own, so that even an app that spins or blocks dies with its edge.
import { Socket } from 'node:net';
import { LIFELINE_FD } from '../ipc/messages.js';

const die = () => process.kill(process.pid, 'SIGKILL');

new Socket({ fd: LIFELINE_FD, writable: false }).on('end', die).on('error', die).resume();
