// The entry of an app's own process.
import { die, startLifeline } from '#contracts/lifeline';
import type { FromApp, ToApp } from '../ipc/messages.js';
import { Outbox } from '../ipc/outbox.js';
import { AppRuntime } from './app-runtime.js';

const edgePid = process.ppid;
const send = process.send?.bind(process);
if (!send) throw new Error('Only a benchgate edge can start an app.');
// Some libraries report to any parent that they find.
process.send = undefined;

const [, , memoryLimitBytes] = process.argv;
startLifeline({ limitBytes: Number(memoryLimitBytes), everyMs: 200 });
process.on('disconnect', die);

const outbox = new Outbox<FromApp>((batch) => send(batch));
const runtime = new AppRuntime((message) => outbox.post(message));

process.on('uncaughtException', (error) => runtime.fail('The app crashed', error));
// As in a browser, where apps come from: many do not await `register`.
process.on('unhandledRejection', (reason) => console.error('Unhandled rejection:', reason));

process.on('message', (batch: ToApp[]) => {
  // Calls can wait in the channel for longer than their edge lives.
  if (process.ppid !== edgePid) die();
  for (const message of batch) {
    if (message.type === 'interrupt') runtime.interrupt(message.id);
    else if (message.type === 'call') void runtime.call(message);
    else if (message.type === 'launch') void runtime.launch(message.launch);
    else if (message.type === 'start') runtime.start(message.start);
    else if (message.type === 'answer') runtime.artifacts.take(message);
    else if (message.type === 'ping') outbox.post({ type: 'pong' });
    else void runtime.close().finally(() => setImmediate(exit));
  }
});

function exit(): void {
  outbox.flush();
  // An empty batch is written only after all that went before it.
  send?.([], () => process.exit());
}
