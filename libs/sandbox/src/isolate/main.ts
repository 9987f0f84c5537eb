// The entry of a sandbox's process. It blocks on its pipes, which is quicker than an event loop.
import { readSync, writeFileSync } from 'node:fs';
import { die, startLifeline } from '#contracts/lifeline';
import { SCRIPT_LIMITS } from '#contracts/limits';
import { asLine, MessageReader, type FromSandbox, type Message, type ToSandbox } from '../messages.js';
import { ScriptIsolate } from './script-isolate.js';

const MiB = 2 ** 20;
/** For Node itself, and for a result on its way out. */
const OVERHEAD_MB = 192;
const [STDIN, STDOUT] = [0, 1];

const send = (...message: Message<FromSandbox>): void => writeFileSync(STDOUT, asLine(...message));

function* incoming(): Generator<Message<ToSandbox>> {
  const reader = new MessageReader<ToSandbox>();
  const buffer = Buffer.allocUnsafe(64 * 1024);
  for (let length; (length = readSync(STDIN, buffer)) > 0;) yield* reader.read(buffer.subarray(0, length));
}

function prepare(): ScriptIsolate {
  // What one run has left behind must not count against the next.
  if (process.memoryUsage.rss() > OVERHEAD_MB * MiB) die();
  const fresh = new ScriptIsolate(send);
  send('ready', 0, 'null');
  return fresh;
}

// The isolate's own limit is soft: one large allocation goes far past it.
startLifeline({ limitBytes: (SCRIPT_LIMITS.memoryMb + OVERHEAD_MB) * MiB, everyMs: 25 });

let isolate = prepare();
let isRunning = false;
for (const message of incoming()) {
  // Answers for the last run may still have been on their way.
  isRunning ||= message[0] === 'start';
  if (!isRunning || !isolate.take(message)) continue;
  isRunning = false;
  isolate = prepare();
}
die();
